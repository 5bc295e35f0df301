/* Keeps the host's signals from NVRTC.
 *
 * For part of a process's first compile, NVRTC installs handlers of its own, which exit. It then
 * puts the old ones back with signal(), which loses their flags and masks. */
#ifndef NEAP_CUDA_SIGNALS_H
#define NEAP_CUDA_SIGNALS_H

/* Runs `first_compile`, unless one has run in this process. The handlers are as they were
 * afterwards, and signals that came meanwhile reach them then. */
void signals_guard_once(void (*first_compile)(const void *), const void *argument);

#endif
