/* The files of sql/, which the build turns into these strings. */
#pragma once

extern const char SQL_TABLES[], SQL_VIEWS[];
