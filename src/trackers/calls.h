/* What a thread can have open: slices, a syscall and locks. */
#pragma once

#include "trackers/thread.h"

/* markers.c. The id is 0 where there is none. */
int64_t markers_open_slice(const struct tracker *tracker, const struct thread *thread);
void markers_finish_thread(struct tracker *tracker, struct thread *thread);
void markers_close(struct tracker *tracker);

/* syscalls.c */
uint32_t syscalls_open_name(const struct tracker *tracker, const struct thread *thread);
void syscalls_finish_thread(struct tracker *tracker, struct thread *thread);
void syscalls_close(struct tracker *tracker);
/* Whether there are syscall names for an architecture, as `uname -m` spells it. */
bool syscalls_know_arch(const char *arch);

/* locks.c */
void locks_finish_thread(struct tracker *tracker, struct thread *thread);
void locks_close(struct tracker *tracker);
