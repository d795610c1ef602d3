"""Waits with their files, disks, stacks and causes."""
from ..model import HARDIRQ, IO_STACK, Trace, dev

DISK, SSD, FS, DISK_CACHE, MAPPER = dev(8, 0), dev(259, 0), dev(8, 1), dev(0, 3), dev(253, 0)
NAMES = {10: "app", 20: "svc", 30: "hog", 40: "kworker/0:1H", 50: "jbd2/sda1-8"}
PAGE_WAIT = [*IO_STACK, "folio_wait_bit_common"]


def running_app():
    t = Trace(NAMES)
    t.start(0, 1)
    t.switch(0, 0, 10)
    return t


def disk_wait(t, us, sector, rwbs="R", disk=DISK, stack=()):
    """The running thread sends one request, and waits 500 us for it."""
    t.block(us, 0, "bio_queue", disk, sector, rwbs=rwbs)
    t.block(us + 2, 0, "rq_issue", disk, sector, rwbs=rwbs)
    t.iowait(us + 10, 0, us + 509, stack,
             lambda: t.block(us + 500, 0, "rq_complete", disk, sector, rwbs=rwbs, irq=HARDIRQ))


def files():
    """One wait a millisecond, each with another sort of evidence, or with none that holds."""
    t = running_app()
    t.fill(1000, 0, FS, 11)
    disk_wait(t, 1010, 100)
    t.iowait(2000, 0, 2500)  # The fill is used up.
    t.event(3000, 0, "iomap_iter", dev=FS, ino=12, pos=0, length=4096, flags=0x10)
    disk_wait(t, 3010, 200, disk=SSD)
    t.event(4000, 0, "mm_filemap_fault", i_ino=13, s_dev=FS, index=1)
    t.fill(4005, 0, FS, 13)
    disk_wait(t, 4010, 300)
    t.fill(5000, 0, FS, 14)  # Its extent block has to be read first.
    t.fill(5002, 0, DISK_CACHE, FS)
    disk_wait(t, 5010, 400, "RM")
    disk_wait(t, 6010, 500)
    t.fill(7000, 0, FS, 15)  # A write to the cache, and then a sleep.
    t.switch(7010, 0, 0, "S")
    t.switch(7100, 0, 10)
    t.iowait(7200, 0, 7700)
    t.fill(8000, 0, FS, 16)  # A write to the cache does not explain a write to the disk.
    disk_wait(t, 8010, 600, "WS")
    t.event(9000, 0, "xfs_file_fsync", dev=FS, ino=17)
    disk_wait(t, 9010, 700, "WS")
    t.event(10_000, 0, "btrfs_sync_file", ino=18, parent=256, datasync=0, root_objectid=5)
    disk_wait(t, 10_010, 800, "WS")
    t.event(11_000, 0, "erofs_readpages", dev=FS, nid=19, start=0, nrpage=2, raw=0)
    t.block(11_005, 0, "bio_queue", DISK, 1000)  # One read, two requests, two waits.
    t.block(11_006, 0, "rq_issue", DISK, 1000)
    disk_wait(t, 11_010, 900)
    t.iowait(12_000, 0, 12_500,
             during=lambda: t.block(12_490, 0, "rq_complete", DISK, 1000, irq=HARDIRQ))
    t.fill(13_000, 0, FS, 20)  # The thread then computes for a long time.
    t.iowait(900_000, 0, 900_500)
    return t


def operations():
    t = running_app()
    call = {"offset": 0, "bytes": 4096, "i_size": 9, "cmdline": "app", "pid": 10}
    t.event(1000, 0, "android_fs_dataread_start", pathbuf="/data/a,b.apk", ino=31, **call)
    t.fill(1005, 0, FS, 31)
    t.iowait(1010, 0, 1500, during=lambda: t.event(
        1490, 0, "android_fs_dataread_end", irq=HARDIRQ, ino=31, offset=0, bytes=4096))
    t.event(2000, 0, "f2fs_datawrite_start", pathbuf="/data/log", ino=32, **call)
    t.iowait(2010, 0, 2200)
    t.iowait(2300, 0, 2500)
    t.event(2600, 0, "f2fs_datawrite_end", ino=32, offset=0, bytes=4096)
    t.iowait(2700, 0, 2800)
    t.event(3000, 0, "ext4_sync_file_exit", dev=FS, ino=33, ret=0)
    t.event(4000, 0, "ext4_sync_file_enter", dev=FS, ino=33, parent=2, datasync=0)
    t.switch(4100, 0, 0, "S")
    return t


def stacks():
    t = running_app()
    tracer = ["trace_event_raw_event_sched_switch", "__traceiter_sched_switch"]
    inner = [
        [*PAGE_WAIT, "filemap_read", "vfs_read", "__x64_sys_pread64"],
        [*PAGE_WAIT, "filemap_fault", "handle_mm_fault"],
        ["__schedule", "schedule_timeout", "io_schedule_timeout", "__iomap_dio_rw"],
        [*PAGE_WAIT, "folio_wait_writeback", "ext4_sync_file", "__arm64_sys_fsync"],
        [*IO_STACK, "bit_wait_io", "__wait_on_bit", "jbd2_journal_commit_transaction", "kthread"],
        [*IO_STACK, "bit_wait_io", "out_of_line_wait_on_bit", "ext4_read_bh", "filemap_read"],
        [*PAGE_WAIT, "do_swap_page", "handle_mm_fault"],
        ["__schedule", "io_schedule_timeout", "balance_dirty_pages"],
        ["__schedule", "schedule", "rwsem_down_read_slowpath", "down_read", "lock_mm"],
    ]
    for index, stack in enumerate(inner, 1):
        t.fill(1000 * index, 0, FS, 40 + index)
        t.switch(1000 * index + 10, 0, 0, "D", tracer + stack)
        t.wake(1000 * index + 10 + 10 * index, 0, 10, HARDIRQ)
        t.switch(1000 * index + 200, 0, 10)
    t.switch(20_000, 0, 0, "S", ["__schedule", "schedule", "futex_wait"])
    return t


def requests():
    t = running_app()
    t.switch(1, 1, 40)
    for us, sector in ((100, 108), (101, 116), (102, 100)):  # Merged at the back and the front.
        t.block(us, 0, "bio_queue", DISK, sector)
    t.block(110, 1, "rq_issue", DISK, 100, 24)
    t.block(120, 1, "rq_requeue", DISK, 100, 24)
    t.block(130, 1, "rq_issue", DISK, 100, 24)
    t.block(140, 0, "bio_queue", DISK, 500, 16, "W")  # Split in two.
    t.block(150, 1, "rq_issue", DISK, 500, 8, "W")
    t.block(160, 1, "rq_issue", DISK, 508, 8, "W")
    t.block(200, 1, "rq_complete", DISK, 100, 8, irq=HARDIRQ)  # Completed in two parts.
    t.block(230, 1, "rq_complete", DISK, 108, 16, irq=HARDIRQ)
    t.block(250, 1, "rq_complete", DISK, 500, 8, "W", irq=HARDIRQ)
    t.block(260, 1, "rq_complete", DISK, 508, 8, "W", irq=HARDIRQ, error=-5)
    t.block(300, 0, "bio_queue", DISK, 0, 0, "FWS")
    t.block(310, 1, "rq_issue", DISK, 0, 0, "FF")
    t.block(350, 1, "rq_complete", DISK, 2**64 - 1, 0, "FF", irq=HARDIRQ)
    t.block(351, 1, "rq_complete", DISK, 0, 0, "WS", irq=HARDIRQ)
    t.block(400, 0, "bio_queue", MAPPER, 8)  # A worker passes it down to a partition of the SSD.
    t.block(410, 1, "bio_remap", dev(259, 1), 16, old_dev=MAPPER, old_sector=8)
    t.block(411, 1, "bio_remap", SSD, 2064, old_dev=dev(259, 1), old_sector=16)
    t.block(412, 1, "bio_queue", SSD, 2064)
    t.block(420, 1, "rq_issue", SSD, 2064)
    t.block(440, 1, "rq_complete", SSD, 2064, irq=HARDIRQ)
    t.block(500, 1, "rq_complete", SSD, 9000, irq=HARDIRQ)  # Issued before the trace.
    t.block(600, 1, "rq_issue", SSD, 9100)  # Queued before the trace, and never done.
    return t


def chain():
    """app calls svc, whose fsync waits for the journal. A timer on hog's CPU links nobody."""
    t = Trace(NAMES)
    t.start(0, 1)
    t.switch(0, 0, 10)
    t.switch(1, 1, 30)
    t.switch(50, 1, 0, "S")
    t.switch(100, 0, 20, "S")
    t.event(150, 0, "ext4_sync_file_enter", dev=FS, ino=13, parent=2, datasync=0)
    disk_wait(t, 190, 100, "WS")
    t.switch(1000, 0, 50, "D")
    t.iowait(1100, 0, 3099)
    t.wake(3150, 0, 30, HARDIRQ)
    t.wake(3200, 0, 20)
    t.stat(3201, 0, 20, 2201, "blocked")
    t.switch(3300, 0, 20, "S")
    t.event(3350, 0, "ext4_sync_file_exit", dev=FS, ino=13, ret=0)
    t.wake(3400, 0, 10)
    t.switch(3500, 0, 10, "S")
    return t


def interrupt_events():
    """Without flags, only the handler's own events show that hog is a bystander."""
    t = running_app()
    t.switch(100, 0, 30, "D")
    t.event(200, 0, "irq_handler_entry", name="nvme")
    t.wake(210, 0, 10)
    t.event(220, 0, "irq_handler_exit", ret=1)
    t.switch(300, 0, 10, "D")
    t.wake(400, 0, 30)
    return t


def inode_map():
    t = files()
    t.paths[FS, 11] = "/data/from the map"
    return t


SCENARIOS = [files, operations, stacks, requests, chain, interrupt_events, inode_map]
