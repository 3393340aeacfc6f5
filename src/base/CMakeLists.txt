pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pl_module(base PkgConfig::JANSSON)
