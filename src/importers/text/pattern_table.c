#include "importers/text/patterns.h"

#define PREV "prev_comm={prev_comm:c} prev_pid={prev_pid:d} prev_prio={prev_prio:d} "
#define NEXT "next_comm={next_comm:c} next_pid={next_pid:d} next_prio={next_prio:d}"
#define SHORT_PREV "{prev_comm:c}:{prev_pid:d} [{prev_prio:d}] "
#define SHORT_NEXT "{next_comm:c}:{next_pid:d} [{next_prio:d}]"
#define WAKEUPS "sched_waking sched_wakeup sched_wakeup_new"
#define STATS "sched_stat_iowait sched_stat_blocked sched_stat_sleep sched_stat_wait"
#define REQUESTS "block_rq_issue block_rq_insert block_rq_merge block_io_start block_io_done"
#define REQUEST_ENDS "block_rq_complete block_rq_requeue block_rq_abort block_rq_error"
#define SECTORS "{sector:d} + {nr_sector:d}"
#define CACHE_CHANGES "mm_filemap_add_to_page_cache mm_filemap_delete_from_page_cache"
#define EXT4_FILE "dev {dev:D} ino {ino:d} "
#define F2FS_FILE "dev = ({dev:D}), ino = {ino:d}, "
#define XFS_FILE "dev {dev:E} ino 0x{ino:x}"
#define XFS_TRANSFERS                                                                              \
    "xfs_file_buffered_read xfs_file_direct_read xfs_file_buffered_write xfs_file_direct_write"

static const struct {
    const char *events, *pattern;
} TABLE[] = {
    {"sched_switch", PREV "prev_state={prev_state:w} ==> " NEXT},
    {"sched_switch", PREV "prev_state={prev_state:d} " NEXT},
    {"sched_switch", "task " SHORT_PREV "({prev_state:w}) ==> " SHORT_NEXT},
    {"sched_switch", SHORT_PREV "{prev_state:w} ==> " SHORT_NEXT},

    {WAKEUPS, "comm={comm:c} pid={pid:d} prio={prio:d} success={success:d} "
              "target_cpu={target_cpu:t}"},
    {WAKEUPS, "comm={comm:c} pid={pid:d} prio={prio:d} target_cpu={target_cpu:t}"},
    {WAKEUPS, "{comm:c}:{pid:d} [{prio:d}] success={success:d} CPU:{target_cpu:t}"},
    {WAKEUPS, "{comm:c}:{pid:d} [{prio:d}] CPU:{target_cpu:t}"},
    {WAKEUPS, "{comm:c}:{pid:d} [{prio:d}]<CANT FIND FIELD success> CPU:{target_cpu:t}"},
    {WAKEUPS, "task {comm:c}:{pid:d} [{prio:d}] success={success:d} [{target_cpu:t}]"},
    {WAKEUPS " sched_process_exit sched_process_free sched_process_wait sched_migrate_task",
     "comm={comm:c} pid={pid:d} prio={prio:d}"},
    {"sched_process_exit sched_process_free", "task {comm:c}:{pid:d} [{prio:d}]"},

    {STATS, "comm={comm:c} pid={pid:d} delay={delay:d} [ns]"},
    {STATS, "comm={comm:c} pid={pid:d} delay={delay:d}"},
    {STATS, "task: {comm:c}:{pid:d} {:w}: {delay:d} [ns]"},
    {"sched_stat_runtime", "comm={comm:c} pid={pid:d} runtime={runtime:d} [ns]"},
    {"sched_blocked_reason", "pid={pid:d} iowait={io_wait:d} caller={caller:w}"},
    {"sched_blocked_reason", "pid={pid:d} io_wait={io_wait:d} caller={caller:w}"},
    {"sched_blocked_reason", "pid={pid:d} iowait={io_wait:d}"},

    {"task_newtask", "pid={pid:d} comm={comm:c} clone_flags={clone_flags:x}"},
    {"task_rename",
     "pid={pid:d} oldcomm={oldcomm:c} newcomm={newcomm:c} oom_score_adj={oom_score_adj:d}"},
    {"task_rename", "oldcomm={oldcomm:c} newcomm={newcomm:c} oom_score_adj={oom_score_adj:d}"},
    {"sched_process_fork",
     "comm={parent_comm:c} pid={parent_pid:d} child_comm={child_comm:c} child_pid={child_pid:d}"},
    {"sched_process_fork", "parent_comm={parent_comm:c} parent_pid={parent_pid:d} "
                           "child_comm={child_comm:c} child_pid={child_pid:d}"},
    {"sched_process_fork",
     "parent {parent_comm:c}:{parent_pid:d} child {child_comm:c}:{child_pid:d}"},
    {"sched_process_exec", "filename={filename:s} pid={pid:d} old_pid={old_pid:d}"},

    {"tracing_mark_write 0", "{buf:s}"},
    {"print", "ip={ip:w} buf={buf:s}"},
    {"print", "{ip:y}: {buf:s}"},
    {"print", "{buf:s}"},

    {"sys_enter", "NR {id:d} ({args[0]:x}, {args[1]:x}, {args[2]:x}, {args[3]:x}, {args[4]:x}, "
                  "{args[5]:x})"},
    {"sys_enter", "NR {id:d}"},
    {"sys_exit", "NR {id:d} = {ret:d}"},

    {"contention_begin", "{lock_addr:x} (flags={flags:F})"},
    {"contention_end", "{lock_addr:x} (ret={ret:d})"},
    {"lock_acquire", "{lockdep_addr:x} {flags:L}{name:s}"},
    {"lock_acquired lock_contended lock_release", "{lockdep_addr:x} {name:s}"},

    {"softirq_entry softirq_exit softirq_raise", "vec={vec:d}"},
    {"irq_handler_entry", "irq={irq:d} name={name:s}"},

    {REQUESTS, "{dev:D} {rwbs:w} {bytes:d} ({cmd:s}) " SECTORS " {ioprio:I} [{comm:c}]"},
    {REQUESTS, "{dev:D} {rwbs:w} {bytes:d} ({cmd:s}) " SECTORS " [{comm:c}]"},
    {REQUEST_ENDS, "{dev:D} {rwbs:w} ({cmd:s}) " SECTORS " {ioprio:I} [{error:d}]"},
    {REQUEST_ENDS, "{dev:D} {rwbs:w} ({cmd:s}) " SECTORS " [{error:d}]"},
    {"block_bio_queue block_bio_backmerge block_bio_frontmerge block_bio_bounce block_getrq",
     "{dev:D} {rwbs:w} " SECTORS " [{comm:c}]"},
    {"block_bio_complete", "{dev:D} {rwbs:w} " SECTORS " [{error:d}]"},
    {"block_rq_remap", "{dev:D} {rwbs:w} " SECTORS " <- ({old_dev:D}) {old_sector:d} {nr_bios:d}"},
    {"block_bio_remap block_remap block_rq_remap",
     "{dev:D} {rwbs:w} " SECTORS " <- ({old_dev:D}) {old_sector:d}"},
    {"block_split", "{dev:D} {rwbs:w} {sector:d} / {new_sector:d} [{comm:c}]"},

    {CACHE_CHANGES, "dev {s_dev:E} ino {i_ino:x} pfn=0x{pfn:x} ofs={index:p}"},
    {CACHE_CHANGES, "dev {s_dev:E} ino {i_ino:x} page={page:x} pfn=0x{pfn:x} ofs={index:p}"},
    {CACHE_CHANGES, "dev {s_dev:E} ino {i_ino:x} page={:s} pfn={pfn:d} ofs={index:p}"},
    {"mm_filemap_get_pages mm_filemap_map_pages",
     "dev={s_dev:E} ino={i_ino:x} ofs={index:p}-{last_index:p}"},
    {"mm_filemap_fault", "dev={s_dev:E} ino={i_ino:x} ofs={index:p}"},
    /* trace-cmd report -R prints these inode numbers in hex, with no 0x. */
    {CACHE_CHANGES, "pfn={pfn:x} i_ino={i_ino:x}"},
    {"mm_filemap_fault mm_filemap_get_pages mm_filemap_map_pages",
     "i_ino={i_ino:x} s_dev={s_dev:K}"},

    {"iomap_iter", XFS_FILE " pos 0x{pos:x} length 0x{length:x} processed {processed:d} "
                            "flags {:s}(0x{flags:x}) ops {ops:w} {:s}caller {caller:w}"},
    {"iomap_iter", XFS_FILE " pos 0x{pos:x} length 0x{length:x} {:s}(0x{flags:x}) "
                            "ops {ops:w} {:s}caller {caller:w}"},
    {"iomap_apply", XFS_FILE " pos {:s}(0x{flags:x})"},
    {"iomap_readpage iomap_readahead iomap_readpages", XFS_FILE " nr_pages {nr_pages:d}"},
    {"iomap_dio_rw_begin", XFS_FILE " size 0x{isize:x} offset 0x{pos:x} length 0x{count:x}"},
    {XFS_TRANSFERS, XFS_FILE " disize 0x{size:x} pos 0x{offset:x} bytecount 0x{count:x}"},
    {XFS_TRANSFERS " xfs_file_fsync xfs_filemap_fault iomap_iter", XFS_FILE},

    {"ext4_sync_file_enter", EXT4_FILE "parent {parent:d} datasync {datasync:d}"},
    {"ext4_sync_file_exit", EXT4_FILE "ret {ret:d}"},
    {"ext4_readpage", EXT4_FILE "page_index {index:d}"},
    {"ext4_read_folio", EXT4_FILE "folio_index {index:d}"},
    {"ext4_write_begin ext4_da_write_begin", EXT4_FILE "pos {pos:d} len {len:d} flags {flags:d}"},
    {"ext4_write_begin ext4_da_write_begin", EXT4_FILE "pos {pos:d} len {len:d}"},
    {"ext4_write_end ext4_da_write_end", EXT4_FILE "pos {pos:d} len {len:d} copied {copied:d}"},
    {"ext4_direct_IO_enter", EXT4_FILE "pos {pos:d} len {len:d} rw {rw:d}"},
    {"ext4_direct_IO_exit", EXT4_FILE "pos {pos:d} len {len:d} rw {rw:d} ret {ret:d}"},

    {"f2fs_sync_file_enter", F2FS_FILE "pino = {pino:d}, i_mode = 0x{mode:x}, i_size = {size:d}, "
                                       "i_nlink = {nlink:d}, i_blocks = {blocks:d}, "
                                       "i_advise = 0x{advise:x}"},
    {"f2fs_sync_file_exit", F2FS_FILE "{:s}datasync = {datasync:d}, ret = {ret:d}"},
    {"f2fs_readpages", F2FS_FILE "start = {start:d} nrpage = {nrpage:d}"},
    {"f2fs_write_begin", F2FS_FILE "pos = {pos:d}, len = {len:d}, flags = {flags:d}"},
    {"f2fs_write_begin", F2FS_FILE "pos = {pos:d}, len = {len:d}"},
    {"f2fs_write_end", F2FS_FILE "pos = {pos:d}, len = {len:d}, copied = {copied:d}"},
    {"f2fs_sync_file_enter f2fs_sync_file_exit f2fs_readpage f2fs_read_folio f2fs_readpages",
     F2FS_FILE "{payload:s}"},
    {"f2fs_direct_IO_enter f2fs_direct_IO_exit", "dev = ({dev:D}), ino = {ino:d} {payload:s}"},

    {"android_fs_dataread_start android_fs_datawrite_start f2fs_dataread_start "
     "f2fs_datawrite_start",
     "entry_name {pathbuf:s}, offset {offset:d}, bytes {bytes:d}, cmdline {cmdline:c}, "
     "pid {pid:d}, i_size {i_size:d}, ino {ino:d}"},
    {"android_fs_fsync_start",
     "entry_name {pathbuf:s}, cmdline {cmdline:c}, pid {pid:d}, i_size {i_size:d}, ino {ino:d}"},
    {"android_fs_dataread_end android_fs_datawrite_end android_fs_fsync_end f2fs_dataread_end "
     "f2fs_datawrite_end",
     "ino {ino:d}, offset {offset:d}, bytes {bytes:d}"},

    {"btrfs_sync_file",
     "{:s}root={root_objectid:d}({:w}) ino={ino:d} parent={parent:d} datasync={datasync:d}"},
    {"erofs_readpages", "dev = ({dev:D}), nid = {nid:d}, start = {start:d} nrpage = {nrpage:d} "
                        "raw = {raw:d}"},
    {"erofs_readpage erofs_read_folio", "dev = ({dev:D}), nid = {nid:d}, {payload:s}"},
};

static bool is_listed(struct str name, const char *list) {
    for (struct str rest = str_of(list); rest.length;)
        if (str_equal(str_take_until(&rest, ' '), name))
            return true;
    return false;
}

static void compile(struct str source, struct pattern *pattern) {
    *pattern = (struct pattern){0};
    for (struct step *step = pattern->steps;; step++) {
        step->text = str_take_until(&source, '{');
        if (!source.length)
            return;
        step->field = str_take_until(&source, ':');
        step->kind = *str_take_until(&source, '}').at;
        pattern->field_count += step->field.length > 0;
    }
}

int patterns_for(struct str event_name, struct pattern patterns[MOST_PATTERNS]) {
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(TABLE) && count < MOST_PATTERNS; i++)
        if (is_listed(event_name, TABLE[i].events))
            compile(str_of(TABLE[i].pattern), &patterns[count++]);
    return count;
}
