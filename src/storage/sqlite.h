/* SQLite's API. The loadable extension has to call its host's copy, which may not be the system's.
 */
#pragma once

#ifdef TPIMPORT_EXTENSION
#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
#else
#include <sqlite3.h>
#endif
