/* Arrays in files. */
#ifndef NEAP_API_FILES_H
#define NEAP_API_FILES_H

#include "neap.h"

/* A file could not be read or written, or is not in the format that was expected. */
#define NEAP_ERROR_FILE ((neap_status)(NEAP_ERROR_INTERRUPTED + 1))

#endif
