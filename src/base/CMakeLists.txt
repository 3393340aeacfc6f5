pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pl_stage(base PkgConfig::JANSSON)
