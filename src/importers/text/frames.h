/* The lines of a stack, gathered as VALUE_FRAMES wants them. */
#pragma once

#include "util/array.h"

/* Each returns whether the line is a frame of its kind, and then has added it. */
typedef bool (*frame_reader)(struct status *status, buffer *frames, struct str line);
bool frames_add_ftrace_line(struct status *status, buffer *frames, struct str line);
bool frames_add_perf_line(struct status *status, buffer *frames, struct str line);
/* The same for the payload of a kernel_stack event in trace-cmd report -R. */
bool frames_add_array(struct status *status, buffer *frames, struct str text);

/* Takes lines for as long as they are frames, and returns how many. */
int frames_take(struct status *status, buffer *frames, struct str *lines, frame_reader add_line);
