/*
 * Waits behind other threads' I/O. Each thread keeps the times in which I/O held it up. When it
 * wakes another, those that overlap the sleep are the sleeper's too, and so the chain grows.
 */
#include "trackers/thread_io.h"

enum { MOST_LINKS_OF_A_THREAD = 16384, MOST_LINKS = 512 * 1024 };

void chain_add_link(struct tracker *tracker, struct thread *thread, struct chain_link link) {
    struct thread_io *io = thread_io(tracker, thread);
    if (!io)
        return;
    size_t count = io->links.count;
    if (count)
        link.start = MAX(link.start, io->links.items[count - 1].end);
    if (link.start >= link.end)
        return;
    if (count == MOST_LINKS_OF_A_THREAD || (count > 1 && tracker->chain_links >= MOST_LINKS)) {
        size_t dropped = count / 2;
        io->links_forgotten_until = io->links.items[dropped - 1].end;
        io->links.count -= dropped;
        tracker->chain_links -= dropped;
        memmove(io->links.items, io->links.items + dropped, io->links.count * sizeof link);
    }
    tracker->chain_links += ARRAY_PUSH(tracker->status, &io->links, link);
}

int64_t chain_follow(struct tracker *tracker, struct thread *thread, struct waker waker,
                     struct chain_row sleep, int64_t end) {
    const struct thread *behind = thread_find(tracker, waker.tid, waker.utid);
    if (!behind || !behind->io || behind == thread)
        return 0;
    const struct chain_link *links = behind->io->links.items;
    size_t count = behind->io->links.count, first = count;
    int64_t start = sleep.ts, total = 0;
    while (first && links[first - 1].end > start)
        first--;
    if (start < behind->io->links_forgotten_until)
        tracker_note(tracker, STAT_FORGOTTEN_OPEN_ITEMS);
    sleep.utid = thread->utid;
    sleep.waker_utid = waker.utid;
    sleep.ts = window_start(tracker->window, start);
    sleep.dur = window_dur(tracker->window, start, end);
    for (size_t i = first; i < count && links[i].start < end; i++) {
        struct chain_link link = {links[i].iowait_id, MAX(links[i].start, start),
                                  MIN(links[i].end, end), links[i].depth + 1};
        sleep.iowait_id = link.iowait_id;
        sleep.depth = link.depth;
        sleep.overlap = window_dur(tracker->window, link.start, link.end);
        if (!sleep.overlap)
            continue;
        store_chain(tracker->storage, &sleep);
        chain_add_link(tracker, thread, link);
        total += sleep.overlap;
    }
    thread->time.of[USE_INDIRECT] += total;
    return total;
}
