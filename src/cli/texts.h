/* Files that the build turns into strings. */
#pragma once

extern const char HELP_TEXT[], PAGE_TEMPLATE[], SQL_REPORTS[], SQL_WINDOW[];
