/* What the names of kernel functions say about a wait. All the lists are of prefixes. */
#include "trackers/stacks.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

bool is_tracing_frame(struct str name) {
    return str_starts_any(name, LIST("trace_event_", "__traceiter_", "perf_trace_sched",
                                     "perf_trace_run", "ftrace_raw_event_", "__bpf_trace_",
                                     "event_triggers_", "stacktrace_trigger", "perf_tp_event"));
}

/* perf and trace-cmd may print this for whichever function comes first in that section. */
#define SCHED_SECTION_START "__sched_text_start"

/* The kernel's __sched section, which its own wait channel skips too. */
static bool is_scheduler_frame(struct str name) {
    return str_starts_any(
        name,
        LIST("__schedule", "schedule", "io_schedule", "preempt_schedule", "__switch_to",
             "context_switch", "finish_task_switch", "__cond_resched", "_cond_resched", "bit_wait",
             "__wait_on_bit", "out_of_line_wait_on_bit", "wait_for_completion", "wait_for_common",
             "__wait_for_common", "do_wait_for_common", "mutex_lock", "__mutex_lock",
             "ww_mutex_lock", "__ww_mutex_lock", "rt_mutex_", "__rt_mutex_", "rwsem_down_",
             "call_rwsem_down_", "down_read", "down_write", "__down", "__percpu_down_read",
             "percpu_down_write", "usleep_range", "do_nanosleep", SCHED_SECTION_START));
}

static bool is_io_frame(struct str name) {
    return str_starts_any(name,
                          LIST("io_schedule", "blk_io_schedule", "bit_wait_io",
                               "wait_for_completion_io", "wait_for_common_io", "mutex_lock_io"));
}

/* Where a stack has several, the first rule here wins: an fsync may wait for the journal. */
static const struct {
    enum io_kind kind;
    const char *const *frames;
} KIND_RULES[] = {
    {KIND_SWAP, LIST("do_swap_page", "swapin_readahead", "swap_read", "swap_writepage",
                     "shmem_swapin", "read_swap_cache_async")},
    {KIND_JOURNAL,
     LIST("jbd2_", "kjournald", "__jbd2_", "do_get_write_access", "xlog_", "xfs_log_force",
          "f2fs_write_checkpoint", "btrfs_commit_transaction", "btrfs_sync_log")},
    {KIND_READ, LIST("__block_write_begin", "ext4_block_write_begin", "blkdev_read_iter")},
    {KIND_METADATA,
     LIST("__wait_on_buffer", "__lock_buffer", "__bread", "ext4_bread", "ext4_read_bh",
          "__ext4_find_entry", "ext4_find_entry", "__ext4_get_inode_loc",
          "__read_extent_tree_block", "ext4_wait_block_bitmap", "xfs_buf_", "_xfs_buf_",
          "__get_node_page", "f2fs_get_node_page", "__get_meta_page", "f2fs_get_meta_page",
          "read_extent_buffer_pages", "erofs_bread")},
    {KIND_SYNC, LIST("vfs_fsync", "do_fsync", "ext4_sync_file", "xfs_file_fsync", "f2fs_sync_file",
                     "f2fs_do_sync_file", "btrfs_sync_file", "blkdev_issue_flush", "sync_inodes_sb",
                     "ksys_sync", "sync_file_range", "blkdev_fsync")},
    {KIND_DIRECT,
     LIST("__iomap_dio_rw", "iomap_dio_rw", "do_blockdev_direct_IO", "__blockdev_direct_IO",
          "__blkdev_direct_IO", "blkdev_direct_IO", "dio_await")},
    {KIND_WRITEBACK, LIST("balance_dirty_pages", "wb_workfn", "wb_writeback", "do_writepages",
                          "folio_wait_writeback", "wait_on_page_writeback", "__filemap_fdatawait")},
    {KIND_FAULT, LIST("filemap_fault", "__do_fault", "handle_mm_fault", "__handle_mm_fault")},
    {KIND_READ, LIST("filemap_read", "filemap_get_pages", "generic_file_read_iter",
                     "generic_file_buffered_read", "generic_file_aio_read", "filemap_splice_read",
                     "vfs_read", "page_cache_ra_", "do_read_cache_")},
};

static size_t rule_for(struct str name, size_t better_than) {
    size_t rule = 0;
    while (rule < better_than && !str_starts_any(name, KIND_RULES[rule].frames))
        rule++;
    return rule;
}

static enum io_kind kind_of_rule(size_t rule) {
    return rule < COUNT_OF(KIND_RULES) ? KIND_RULES[rule].kind : KIND_UNKNOWN;
}

enum io_kind kind_of_function(struct str name) {
    return kind_of_rule(rule_for(name, COUNT_OF(KIND_RULES)));
}

struct str kind_name(enum io_kind kind) {
    static const char *const NAMES[] = {[KIND_READ] = "read",           [KIND_FAULT] = "fault",
                                        [KIND_DIRECT] = "direct",       [KIND_SYNC] = "sync",
                                        [KIND_WRITEBACK] = "writeback", [KIND_JOURNAL] = "journal",
                                        [KIND_METADATA] = "metadata",   [KIND_SWAP] = "swap"};
    return str_of(NAMES[kind]);
}

static struct str syscall_of(struct str name) {
    static const char *const ENTRIES[] = {"__x64_sys_",   "__ia32_sys_",  "__arm64_sys_",
                                          "__riscv_sys_", "__s390x_sys_", "__se_sys_",
                                          "__do_sys_",    "SyS_",         "sys_"};
    for (size_t i = 0; i < COUNT_OF(ENTRIES); i++)
        if (str_take(&name, str_of(ENTRIES[i])))
            return str_take_until(&name, '.');
    return (struct str){0};
}

void frames_interpret(struct storage *storage, struct str frames, struct stack *stack) {
    struct str function = {0}, syscall = {0};
    size_t rule = COUNT_OF(KIND_RULES);
    bool is_io = false, may_be_io = false, in_scheduler = false;
    while (frames.length) {
        struct str name = str_take_until(&frames, ';');
        /* Only the run of scheduler frames at the inner end counts. */
        bool is_scheduler = is_scheduler_frame(name);
        is_io = is_io_frame(name) || (is_io && is_scheduler);
        may_be_io = (frames.length && str_equal(name, STR(SCHED_SECTION_START))) ||
                    (may_be_io && is_scheduler);
        in_scheduler = is_scheduler;
        if (!is_scheduler)
            function = str_starts(name, STR("0x")) ? (struct str){0} : name;
        if (!syscall.at)
            syscall = syscall_of(name);
        rule = rule_for(name, rule);
        stack->of_kernel_thread |= str_equal(name, STR("kthread"));
    }
    stack->is_io = is_io || (in_scheduler && function.at && !may_be_io) ? is_io : UNKNOWN;
    stack->function = storage_name(storage, function);
    stack->syscall = storage_name(storage, syscall);
    stack->kind = kind_of_rule(rule);
}
