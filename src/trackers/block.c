/*
 * Block requests. They have no id, so they are followed by disk, sector and direction. Whatever is
 * queued waits as a bio; a request is born when it is issued, from the bios that its sectors cover.
 * That takes care of merges and splits without their events.
 */
#include "trackers/disks.h"
#include "trackers/thread_io.h"

enum { SECTOR_BYTES = 512, MOST_PENDING = 65536, MOST_AT_ONE_PLACE = 64, NO_SECTOR = -1 };

struct place_key {
    int64_t dev, sector;
    int32_t operation;
    int32_t nth; /* Among those at the same place, oldest first. */
};

struct submitter {
    int32_t tid, utid;
    uint32_t clue_serial;
    int64_t queue_ts;
};

/* A bio or a request. */
struct pending {
    int64_t sectors; /* Not yet issued, or not yet completed. */
    struct submitter submitter;
    struct disk *disk;
    bool is_requeued;
    bool is_remapped; /* Its own block_bio_queue is still to come. */
    struct request_row row;
};

struct requests {
    struct map bios, issued;
    bool records_bios, records_completions;
};

struct block_event {
    struct place_key key;
    int64_t sectors;
    struct str rwbs;
    bool asks_for_flush;
};

static bool has_letter(struct str rwbs, char letter) {
    return rwbs.length && memchr(rwbs.at, letter, rwbs.length);
}

static struct requests *read_event(struct tracker *tracker, const struct event *event,
                                   struct block_event *block) {
    *block =
        (struct block_event){.key = {event_int(event, FIELD_DEV), event_int(event, FIELD_SECTOR)},
                             .sectors = event_int(event, FIELD_NR_SECTOR),
                             .rwbs = event_text(event, FIELD_RWBS)};
    if (block->key.dev == UNKNOWN || block->key.sector == UNKNOWN || block->sectors < 0 ||
        block->sectors > UINT32_MAX) {
        tracker_note(tracker, STAT_MALFORMED_EVENTS);
        return NULL;
    }
    /* An F before the operation asks for a flush first. With no data, that is all there is. */
    block->asks_for_flush = str_starts(block->rwbs, STR("F"));
    struct str operation = str_after(block->rwbs, block->asks_for_flush && block->sectors);
    block->key.operation = operation.length ? *operation.at : 0;
    if (!block->sectors)
        block->key.sector = NO_SECTOR;
    if (!tracker->requests &&
        (tracker->requests = allocate(tracker->status, sizeof *tracker->requests))) {
        tracker->requests->records_bios = trace_records(tracker->trace, "block_bio_queue");
        tracker->requests->records_completions = trace_records(tracker->trace, "block_rq_complete");
    }
    return tracker->requests;
}

static struct pending *oldest_at(const struct map *map, struct place_key key) {
    key.nth = 0;
    return map_find(map, BYTES_OF(key));
}

/* Removes the oldest at its place, and moves the others up. */
static struct pending take(struct map *map, struct pending *oldest) {
    struct pending taken = *oldest;
    struct place_key key;
    memcpy(&key, map_key(oldest).at, sizeof key);
    for (struct pending *next; key.nth++, (next = map_find(map, BYTES_OF(key))); oldest = next)
        *oldest = *next;
    map_remove(map, oldest);
    return taken;
}

static void store(struct tracker *tracker, struct pending *request) {
    struct request_row *row = &request->row;
    int64_t start = row->issue_ts != UNKNOWN ? row->issue_ts : row->complete_ts;
    request->disk->depth -= row->issue_ts != UNKNOWN;
    if (window_overlaps(tracker->window, start, MAX(start, row->complete_ts)))
        store_request(tracker->storage, row);
}

static void put(struct tracker *tracker, struct map *map, struct place_key key,
                struct pending item) {
    for (key.nth = 0; map_find(map, BYTES_OF(key));)
        key.nth++;
    if (key.nth == MOST_AT_ONE_PLACE || map_count(map) == MOST_PENDING) {
        struct pending oldest = take(map, key.nth ? oldest_at(map, key) : map_oldest(map));
        key.nth -= key.nth > 0;
        /* Bios of stacked devices never become requests, so giving up on them is no loss. */
        if (oldest.disk) {
            tracker_note(tracker, STAT_FORGOTTEN_OPEN_ITEMS);
            store(tracker, &oldest);
        }
    }
    struct pending *slot = map_add(tracker->status, map, BYTES_OF(key), sizeof item);
    if (slot)
        *slot = item;
}

static struct place_key sectors_on(struct place_key key, int64_t sectors) {
    key.sector = (int64_t)((uint64_t)key.sector + (uint64_t)sectors);
    return key;
}

static struct place_key flush_key(struct place_key key) {
    return (struct place_key){key.dev, NO_SECTOR, 'F', 0};
}

static struct submitter note_submission(struct tracker *tracker, struct occurrence *occurrence,
                                        const struct block_event *block) {
    struct thread *thread = occurrence->emitter;
    struct thread_io *io =
        in_interrupt(occurrence->event->context) ? NULL : thread_io(tracker, thread);
    struct disk *disk = disk_for(tracker, block->key.dev);
    if (!io || !disk)
        return (struct submitter){-1, -1, 0, tracker->now};
    struct moment now = moment_of(tracker, thread);
    io->submission = (struct submission){.is_fresh = true,
                                         .is_metadata = has_letter(block->rwbs, 'M'),
                                         .is_write = has_letter(block->rwbs, 'W'),
                                         .is_flush = block->asks_for_flush,
                                         .at = now,
                                         .disk_id = disk->id};
    bool for_clue = io->clue.is_fresh && is_soon_after(io->clue.at, now);
    if (for_clue)
        io->clue.at = now;
    return (struct submitter){thread->tid, thread->utid, for_clue ? io->clue.serial : 0,
                              tracker->now};
}

/* A flush serves all who have asked for one, so only the first asker is kept. */
static void queue(struct tracker *tracker, const struct block_event *block,
                  struct submitter submitter) {
    struct map *bios = &tracker->requests->bios;
    if (block->asks_for_flush && !oldest_at(bios, flush_key(block->key)))
        put(tracker, bios, flush_key(block->key), (struct pending){.submitter = submitter});
    if (block->sectors || !block->asks_for_flush)
        put(tracker, bios, block->key, (struct pending){block->sectors, submitter, .disk = NULL});
}

static void on_bio(struct tracker *tracker, struct occurrence *occurrence) {
    struct block_event block;
    struct requests *requests = read_event(tracker, occurrence->event, &block);
    if (!requests)
        return;
    struct submitter submitter = note_submission(tracker, occurrence, &block);
    struct pending *remapped = oldest_at(&requests->bios, block.key);
    if (remapped && remapped->is_remapped)
        remapped->is_remapped = false;
    else
        queue(tracker, &block, submitter);
}

/* These come in the submitter too, and stand in for block_bio_queue in a trace that lacks it. */
static void on_request_made(struct tracker *tracker, struct occurrence *occurrence) {
    struct block_event block;
    struct requests *requests = read_event(tracker, occurrence->event, &block);
    if (requests && !requests->records_bios && !oldest_at(&requests->bios, block.key) &&
        !oldest_at(&requests->issued, block.key))
        queue(tracker, &block, note_submission(tracker, occurrence, &block));
}

/* A bio that passes down a stack of devices stays its first submitter's. */
static void on_remap(struct tracker *tracker, struct occurrence *occurrence) {
    struct block_event block;
    struct requests *requests = read_event(tracker, occurrence->event, &block);
    struct place_key old = {event_int(occurrence->event, FIELD_OLD_DEV),
                            event_int(occurrence->event, FIELD_OLD_SECTOR), block.key.operation, 0};
    struct pending *upper = requests && block.sectors ? oldest_at(&requests->bios, old) : NULL;
    if (!upper)
        return;
    struct pending bio = take(&requests->bios, upper);
    if (bio.sectors > block.sectors)
        put(tracker, &requests->bios, sectors_on(old, block.sectors),
            (struct pending){bio.sectors - block.sectors, bio.submitter, .disk = NULL});
    put(tracker, &requests->bios, block.key,
        (struct pending){block.sectors, bio.submitter, .is_remapped = true});
}

/* Takes the bios that the request covers. Returns whether there were any. */
static bool take_bios(struct tracker *tracker, const struct block_event *block,
                      struct submitter *first) {
    struct map *bios = &tracker->requests->bios;
    struct place_key key = block->key;
    bool found = false;
    struct pending *next;
    for (int64_t left = block->sectors; (!found || left > 0) && (next = oldest_at(bios, key));) {
        struct pending bio = take(bios, next);
        if (!found || bio.submitter.queue_ts < first->queue_ts)
            *first = bio.submitter;
        found = true;
        if (bio.sectors > left)
            put(tracker, bios, sectors_on(key, left),
                (struct pending){bio.sectors - left, bio.submitter, .disk = NULL});
        key = sectors_on(key, bio.sectors);
        left -= MAX(bio.sectors, 1);
    }
    return found;
}

static struct pending new_request(struct tracker *tracker, const struct event *event,
                                  const struct block_event *block, struct submitter submitter) {
    struct disk *disk = disk_for(tracker, block->key.dev);
    int64_t bytes = event_int(event, FIELD_BYTES);
    struct pending request = {
        .sectors = block->sectors,
        .submitter = submitter,
        .disk = disk,
        .row = {.disk_id = disk ? disk->id : 0,
                .sector = block->sectors ? block->key.sector : UNKNOWN,
                .bytes = bytes > 0 && bytes <= UINT32_MAX ? bytes : block->sectors * SECTOR_BYTES,
                .queue_ts = submitter.queue_ts,
                .issue_ts = UNKNOWN,
                .complete_ts = UNKNOWN,
                .error = UNKNOWN,
                .utid = submitter.utid}};
    struct thread *thread = thread_find(tracker, submitter.tid, submitter.utid);
    if (thread && tracker->in_window)
        thread->has_rows = true;
    str_store(request.row.rwbs, sizeof request.row.rwbs, block->rwbs);
    return request;
}

/* With nothing else to go by, a request is its issuer's, unless that dispatches for others. */
static struct submitter issuer_of(struct tracker *tracker, struct occurrence *occurrence,
                                  const struct block_event *block) {
    static const char *const DISPATCHERS[] = {"kworker/", "kblockd", "mmcqd/", "ksoftirqd/", NULL};
    struct submitter submitter = {-1, -1, 0, UNKNOWN};
    if (!tracker->requests->records_bios && occurrence->emitter &&
        !str_starts_any(thread_name(occurrence->emitter), DISPATCHERS))
        submitter = note_submission(tracker, occurrence, block);
    submitter.queue_ts = UNKNOWN;
    return submitter;
}

static void on_issue(struct tracker *tracker, struct occurrence *occurrence) {
    struct block_event block;
    struct requests *requests = read_event(tracker, occurrence->event, &block);
    if (!requests)
        return;
    struct pending *earlier = oldest_at(&requests->issued, block.key);
    if (earlier && earlier->row.issue_ts < tracker->gap_until) {
        struct pending lost = take(&requests->issued, earlier);
        store(tracker, &lost);
        earlier = NULL;
    }
    struct submitter submitter;
    bool has_bios = !(earlier && earlier->is_requeued) && take_bios(tracker, &block, &submitter);
    if (earlier && !has_bios && (earlier->is_requeued || block.sectors)) {
        earlier->is_requeued = false;
        earlier->row.requeues++;
        earlier->row.issue_ts = tracker->now;
        return;
    }
    struct pending request =
        new_request(tracker, occurrence->event, &block,
                    has_bios ? submitter : issuer_of(tracker, occurrence, &block));
    if (!request.disk)
        return;
    request.row.issue_ts = tracker->now;
    request.disk->depth++;
    if (tracker->in_window)
        request.disk->max_depth = MAX(request.disk->max_depth, request.disk->depth);
    if (requests->records_completions)
        put(tracker, &requests->issued, block.key, request);
    else
        store(tracker, &request);
}

static void on_requeue(struct tracker *tracker, struct occurrence *occurrence) {
    struct block_event block;
    struct requests *requests = read_event(tracker, occurrence->event, &block);
    struct pending *request = requests ? oldest_at(&requests->issued, block.key) : NULL;
    if (request)
        request->is_requeued = true;
}

static void note_completion(struct tracker *tracker, struct cpu *cpu,
                            const struct pending *request) {
    struct thread *thread = thread_find(tracker, request->submitter.tid, request->submitter.utid);
    cpu->last_completion.ts = tracker->now;
    cpu->last_completion.disk_id = request->disk->id;
    if (!thread || !thread->io)
        return;
    struct thread_io *io = thread->io;
    /* Once the thread is woken, what else completes is not what it waited for. */
    if (thread->has_unsettled_wait && !io->wait.is_asleep)
        return;
    io->completion.ts = tracker->now;
    io->completion.disk_id = request->disk->id;
    if (request->submitter.clue_serial == io->clue.serial)
        io->clue.completed_ts = tracker->now;
}

static void on_complete(struct tracker *tracker, struct occurrence *occurrence) {
    struct block_event block;
    struct requests *requests = read_event(tracker, occurrence->event, &block);
    struct pending *issued = requests ? oldest_at(&requests->issued, block.key) : NULL, request;
    if (issued) {
        request = take(&requests->issued, issued);
    } else if (requests && block.sectors) {
        struct submitter submitter = {-1, -1, 0, UNKNOWN};
        take_bios(tracker, &block, &submitter);
        request = new_request(tracker, occurrence->event, &block, submitter);
    } else {
        /* A write with flushes around it completes once more, empty, after the last of them. */
        return;
    }
    if (!request.disk)
        return;
    note_completion(tracker, occurrence->cpu, &request);
    int64_t error = event_int(occurrence->event, FIELD_ERROR);
    if (error == UNKNOWN)
        error = event_int(occurrence->event, FIELD_ERRORS); /* Its name before 4.12. */
    if (request.row.error == UNKNOWN || !request.row.error)
        request.row.error = error;
    if (block.sectors < request.sectors) {
        request.sectors -= block.sectors;
        put(tracker, &requests->issued, sectors_on(block.key, block.sectors), request);
        return;
    }
    if (!issued || request.row.issue_ts >= tracker->gap_until)
        request.row.complete_ts = tracker->now;
    if (issued && request.row.complete_ts != UNKNOWN)
        disk_add_service(tracker, request.disk, request.row.issue_ts);
    store(tracker, &request);
}

static void on_bio_complete(struct tracker *tracker, struct occurrence *occurrence) {
    struct block_event block;
    struct submitter submitter;
    if (read_event(tracker, occurrence->event, &block) && block.sectors)
        take_bios(tracker, &block, &submitter);
}

void requests_close(struct tracker *tracker) {
    if (!tracker->requests)
        return;
    MAP_FOR_EACH (struct pending, request, &tracker->requests->issued)
        store(tracker, request);
    map_clear(&tracker->requests->issued);
    map_clear(&tracker->requests->bios);
    free(tracker->requests);
}

const struct handler BLOCK_HANDLERS[] = {
    {"block_bio_queue", on_bio, NULL},
    {"block_getrq block_io_start block_rq_insert", on_request_made, NULL},
    {"block_bio_remap block_rq_remap block_remap", on_remap, NULL},
    {"block_rq_issue", on_issue, NULL},
    {"block_rq_requeue", on_requeue, NULL},
    {"block_rq_complete", on_complete, NULL},
    {"block_bio_complete", on_bio_complete, NULL},
    {0},
};
