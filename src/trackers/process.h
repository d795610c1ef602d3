/* Processes. One is stored, and freed, when the last thread, child or track lets go of it. */
#pragma once

#include "trackers/thread.h"

/* These two return a reference to release, or NULL. */
struct process *process_for(struct tracker *tracker, int32_t pid);
/* A process that is known to be new. Its pid may be -1. */
struct process *process_create(struct tracker *tracker, int32_t pid);
struct process *process_hold(struct process *process);
void process_release(struct tracker *tracker, struct process *process);

/* May be NULL. */
struct process *process_of(const struct thread *thread);
/* Puts the thread, and those known to be with it, in the process, unless it is in one already. */
void process_join(struct tracker *tracker, struct thread *thread, int32_t pid);
void process_set_parent(struct process *process, struct process *parent);
/* If the thread's tid is a known pid, the process learns its name and end from it. */
void process_note_main_thread(struct tracker *tracker, struct thread *thread);
/* -1 for NULL, and for a process whose pid is unknown. */
int32_t process_upid(struct tracker *tracker, struct process *process);
void process_set_text(struct tracker *tracker, char **field, struct str text);
