/* Shows events to the caller in file order, named as well as the file so far allows. */
#pragma once

#include "events/trace.h"

struct sampler {
    struct trace *trace;
    struct map tasks;
    struct map running; /* By CPU, for events that do not name their thread. */
};

void sampler_learn(struct sampler *sampler, const struct event *hint);
void sampler_show(struct sampler *sampler, const struct event *event);
void sampler_release(struct sampler *sampler);
