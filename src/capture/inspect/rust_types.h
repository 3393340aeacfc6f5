/* rust_types.h: Rust's slices, trait objects, enums and standard library. rustc describes all of them in full
 * and promises no layout, so everything is found by the names of members. */
#pragma once

#include "capture/inspect/dialect.h"

extern const PlDialect pl_rust_dialect;
