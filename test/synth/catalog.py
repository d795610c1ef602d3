"""The kernel's events: their fields' C types, how they print, and their numbers in Perfetto."""
from dataclasses import dataclass


@dataclass
class Kind:
    group: str
    types: dict  # Field to int, uint, long, ulong, u64, dev, ptr, comm, rwbs, string, buf or args.
    text: str
    perfetto: int
    numbers: dict  # Field to its number in Perfetto's typed message.


def kind(group, fields, text, perfetto=0):
    parts = [field.split(":") for field in fields.split()]
    return Kind(group, {part[0]: part[1] for part in parts}, text, perfetto,
                {part[0]: int(part[2]) for part in parts if len(part) > 2})


WAKE = ("comm:comm:1 pid:int:2 prio:int:3 target_cpu:int:5",
        "comm={comm} pid={pid} prio={prio} target_cpu={target_cpu:03}")
STAT = "comm:comm pid:int delay:u64", "comm={comm} pid={pid} delay={delay} [ns]"
PLACE = "dev:dev:1 sector:u64:2 nr_sector:uint:3 "
REQUEST = (PLACE + "bytes:uint:4 rwbs:rwbs:5 comm:comm:6 cmd:string:7",
           "{dev} {rwbs} {bytes} ({cmd}) {sector} + {nr_sector} [{comm}]")
REQUEST_END = (PLACE + "error:int:7 rwbs:rwbs:5 cmd:string:6",
               "{dev} {rwbs} ({cmd}) {sector} + {nr_sector} [{error}]")
FILE = "dev:dev:1 ino:ulong:2 "
IO_START = ("pathbuf:string:6 offset:u64:5 bytes:int:1 i_size:u64:3 cmdline:string:2 pid:int:7 "
            "ino:ulong:4",
            "entry_name {pathbuf}, offset {offset}, bytes {bytes}, cmdline {cmdline}, pid {pid}, "
            "i_size {i_size}, ino {ino}")
IO_END = "ino:ulong:2 offset:u64:3 bytes:int:1", "ino {ino}, offset {offset}, bytes {bytes}"
LOCKDEP = "name:string lockdep_addr:ptr", "{lockdep_addr:016x} {name}"

KINDS = {
    "sched_switch": kind(
        "sched", "prev_comm:comm:1 prev_pid:int:2 prev_prio:int:3 prev_state:long:4 "
        "next_comm:comm:5 next_pid:int:6 next_prio:int:7",
        "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio={prev_prio} prev_state={prev_state} "
        "==> next_comm={next_comm} next_pid={next_pid} next_prio={next_prio}", 4),
    "sched_waking": kind("sched", *WAKE, 20),
    "sched_wakeup": kind("sched", *WAKE, 17),
    "sched_wakeup_new": kind("sched", *WAKE, 114),
    "sched_stat_iowait": kind("sched", *STAT),
    "sched_stat_blocked": kind("sched", *STAT),
    "sched_blocked_reason": kind("sched", "pid:int:1 caller:ptr:2 io_wait:uint:3",
                                 "pid={pid} iowait={io_wait} caller={caller}+0x10/0x80", 18),
    "sched_process_free": kind("sched", "comm:comm:1 pid:int:2 prio:int:3",
                               "comm={comm} pid={pid} prio={prio}", 240),
    "task_newtask": kind(
        "task", "pid:int:1 comm:comm:2 clone_flags:ulong:3 oom_score_adj:int:4",
        "pid={pid} comm={comm} clone_flags={clone_flags:x} oom_score_adj={oom_score_adj}", 235),
    "task_rename": kind(
        "task", "pid:int:1 oldcomm:comm:2 newcomm:comm:3 oom_score_adj:int:4",
        "pid={pid} oldcomm={oldcomm} newcomm={newcomm} oom_score_adj={oom_score_adj}", 236),
    "print": kind("ftrace", "buf:buf:2", "{buf}", 3),
    "sys_enter": kind("raw_syscalls", "id:long:1 args:args:2", "NR {id} ({args})", 329),
    "sys_exit": kind("raw_syscalls", "id:long:1 ret:long:2", "NR {id} = {ret}", 330),
    "irq_handler_entry": kind("irq", "name:string:2", "irq=9 name={name}", 36),
    "irq_handler_exit": kind("irq", "ret:int:2", "irq=9 ret={ret}", 37),
    "cpu_idle": kind("power", "state:uint:1 cpu_id:uint:2", "state={state} cpu_id={cpu_id}", 13),
    "block_bio_queue": kind("block", PLACE + "rwbs:rwbs:4 comm:comm:5",
                            "{dev} {rwbs} {sector} + {nr_sector} [{comm}]", 119),
    "block_bio_remap": kind("block", PLACE + "old_dev:dev:4 old_sector:u64:5 rwbs:rwbs:6",
                            "{dev} {rwbs} {sector} + {nr_sector} <- ({old_dev}) {old_sector}", 120),
    "block_rq_insert": kind("block", *REQUEST, 126),
    "block_rq_issue": kind("block", *REQUEST, 45),
    "block_rq_complete": kind("block", *REQUEST_END, 125),
    "block_rq_requeue": kind("block", *REQUEST_END, 129),
    "mm_filemap_add_to_page_cache": kind(
        "filemap", "pfn:ulong:1 i_ino:ulong:2 index:ulong:3 s_dev:dev:4",
        "dev {s_dev} ino {i_ino:x} pfn=0x{pfn:x} ofs={index}", 97),
    "mm_filemap_fault": kind("filemap", "i_ino:ulong s_dev:dev index:ulong",
                             "dev={s_dev} ino={i_ino:x} ofs={index}"),
    "iomap_iter": kind(
        "iomap", "dev:dev ino:u64 pos:u64 length:u64 flags:uint",
        "dev {dev} ino 0x{ino:x} pos 0x{pos:x} length 0x{length:x} flags DIRECT (0x{flags:x}) "
        "ops iomap_ops caller __iomap_dio_rw+0x1/0x2"),
    "xfs_file_fsync": kind("xfs", "dev:dev ino:u64", "dev {dev} ino 0x{ino:x}"),
    "btrfs_sync_file": kind("btrfs", "ino:u64 parent:u64 datasync:int root_objectid:u64",
                            "0a-1b: root={root_objectid}(FS_TREE) ino={ino} parent={parent} "
                            "datasync={datasync}"),
    "erofs_readpages": kind("erofs", "dev:dev nid:u64 start:ulong nrpage:uint raw:uint",
                            "dev = ({dev}), nid = {nid}, start = {start} nrpage = {nrpage} "
                            "raw = {raw}"),
    "ext4_sync_file_enter": kind("ext4", FILE + "parent:ulong:3 datasync:int:4",
                                 "dev {dev} ino {ino} parent {parent} datasync {datasync} ", 43),
    "ext4_sync_file_exit": kind("ext4", FILE + "ret:int:3", "dev {dev} ino {ino} ret {ret}", 44),
    "android_fs_dataread_start": kind("android_fs", *IO_START, 432),
    "android_fs_dataread_end": kind("android_fs", *IO_END, 431),
    "f2fs_datawrite_start": kind("f2fs", *IO_START),
    "f2fs_datawrite_end": kind("f2fs", *IO_END),
    "contention_begin": kind("lock", "lock_addr:ptr flags:uint", "{lock_addr:016x} (flags={flags})"),
    "contention_end": kind("lock", "lock_addr:ptr ret:int", "{lock_addr:016x} (ret={ret})"),
    "lock_acquire": kind("lock", "flags:uint " + LOCKDEP[0], "{lockdep_addr:016x} {flags}{name}"),
    "lock_contended": kind("lock", *LOCKDEP),
    "lock_acquired": kind("lock", *LOCKDEP),
    "lock_release": kind("lock", *LOCKDEP),
    "vendor_probe": kind("vendor", "level:int label:string", "level={level} label={label}"),
}
