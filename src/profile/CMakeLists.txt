pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pl_module(profile pl_base PkgConfig::SQLITE)
