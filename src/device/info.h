/* The lines of neap_info. */
#ifndef NEAP_DEVICE_INFO_H
#define NEAP_DEVICE_INFO_H

/* Starts a line's format, and takes its title. */
#define INFO_TITLE "%-10s"

#endif
