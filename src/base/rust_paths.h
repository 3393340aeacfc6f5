/* rust_paths.h: the ways of writing a Rust method's name. A demangled one may hold a qualified path, as in
 * `<shop::Cart as core::fmt::Display>::fmt` or `shop::<impl core::fmt::Display for shop::Cart>::fmt`. */
#pragma once

#include <glib.h>

/** The type and any trait in the qualified path of @name, without generic arguments. NULL if it has none. */
GStrv pl_rust_owners(const char *name);

/** The other names by which a programmer would call @name: `shop::Cart::fmt`, `core::fmt::Display::fmt` and
 * `<Cart as Display>::fmt`, none with generic arguments. NULL if it has no qualified path. */
GStrv pl_rust_other_paths(const char *name);

/** Spells @name, from the newer mangling, as the older does where both say the same: `shop::Cart::add` for
 * `<shop::Cart>::add`. */
void pl_rust_unbracket_type(GString *name);
