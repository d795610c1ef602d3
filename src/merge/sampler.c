#include "merge/sampler.h"

struct task {
    int32_t tgid; /* 0 when unknown. */
    char comm[64];
};

static void remember(struct sampler *sampler, int32_t tid, int32_t tgid, struct str comm) {
    struct task *task =
        tid < 0 ? NULL
                : map_get(sampler->trace->status, &sampler->tasks, BYTES_OF(tid), sizeof *task);
    if (task && comm.at)
        str_store(task->comm, sizeof task->comm, comm);
    if (task && tgid > 0)
        task->tgid = tgid;
}

void sampler_learn(struct sampler *sampler, const struct event *hint) {
    remember(sampler, event_tid(hint, FIELD_PID), event_tid(hint, FIELD_TGID),
             event_text(hint, FIELD_COMM));
}

void sampler_show(struct sampler *sampler, const struct event *event) {
    int32_t *running = map_find(&sampler->running, BYTES_OF(event->cpu));
    int32_t tid = event->tid < 0 && running ? *running : event->tid;
    remember(sampler, event_tid(event, FIELD_PREV_PID), -1, event_text(event, FIELD_PREV_COMM));
    const struct task *task = map_find(&sampler->tasks, BYTES_OF(tid));
    struct tpimport_sample sample = {.name = event->type->name.at,
                                     .comm = task && *task->comm ? task->comm : NULL,
                                     .ts = event->ts,
                                     .pid = event->tgid < 0 && task && task->tgid ? task->tgid
                                                                                  : event->tgid,
                                     .tid = tid,
                                     .cpu = event->cpu};
    sampler->trace->options->sample(sampler->trace->options->context, &sample);

    int32_t next = event_tid(event, FIELD_NEXT_PID);
    remember(sampler, next, -1, event_text(event, FIELD_NEXT_COMM));
    if (event->type->class == CLASS_SWITCH &&
        (running =
             map_get(sampler->trace->status, &sampler->running, BYTES_OF(event->cpu), sizeof next)))
        *running = next;
}

void sampler_release(struct sampler *sampler) {
    map_clear(&sampler->tasks);
    map_clear(&sampler->running);
}
