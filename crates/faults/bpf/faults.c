// Sends one record for each page fault: the page's table entry before and after, and the used part of the stack.
// Of that stack it leaves out the outer end, as far as it repeats the last one that this CPU sent.
// A call of a kernel helper costs about 30 ns, so fields are read directly where the verifier allows it.
// `src/ebpf/record.rs` mirrors the layouts. `cargo xtask bpf` rebuilds faults.o.

#include "kernel.h"
#include "page_tables.h"
#include "python.h"

enum {
    // The kernel maps up to 16 cached pages for a fault, from no lower than the last multiple of 16.
    NEIGHBOURS = 32,
    // In nanoseconds.
    BRIEF_FAULT = 20000,
    STACK_PAGES = 64,
    // Of a stack that does not fit, this much of the outer end is taken, in case one large buffer is why.
    OUTER_PAGES = 16,
    SCANNED_PAGES = 4096,
    LEAST_GAP = 16,
    // A stack with no known top, such as a coroutine's.
    FOREIGN_STACK = 8 * PAGE,
    LONGEST_STACK = 256 << 20,
    // The most bytes of a copied stack, which are those of a sparse one.
    LARGEST_COPY = STACK_PAGES * (sizeof(u32) + PAGE),
    // Stacks are compared in long blocks of this many bytes, and then in short ones. Each long one takes a call, which
    // the kernel's guards against speculation make as dear as comparing 512 bytes.
    LONG_BLOCK = 2048,
    SHORT_BLOCK = 128,
};
enum { MINOR, MAJOR, FAILED };
enum { IN_KERNEL_MODE = 1, STACK_IS_SPARSE = 2, STACK_WAS_DROPPED = 4, PYTHON_IS_TRUNCATED = 8 };

struct state {
    struct paging paging;
    u64 lost;
    // The recorder's pid namespace, by which all processes are numbered.
    u64 namespace;
    u32 namespace_level;
    int recorder;
    u64 wants_stacks;
    u64 ring_size;
};

// Pages of a stack that were absent, counted from the stack pointer's. They hold no frame while that stays where it is,
// so a large buffer is neither searched nor copied again for each page that fills.
struct gap {
    u64 sp, start, end;
};

// A task's fault in progress.
struct progress {
    u64 start, address, entry, table, major_faults;
    // Read from the task as a pointer, and from here as a number, which the verifier lets the walk add to.
    volatile u64 root;
    // The task's ids in the recorder's namespace, and its global id when they were found. An exec can change that.
    int pid, tid, global_tid;
    struct gap gap;
    u64 neighbours[NEIGHBOURS];
};

struct record {
    u64 start, end, address, entry_before, entry_after;
    u32 pid, tid, pages;
    u8 outcome, page_shift, flags, python_frames;
    // The outermost bytes of the stack, which are not sent, and the CPU whose last stack has them.
    u32 repeated, cpu;
    struct registers registers;
};

struct scratch {
    struct record record;
    union {
        // From the stack pointer up.
        u8 whole[STACK_PAGES * PAGE];
        struct {
            // Counted from the stack pointer's page, in rising order.
            u32 numbers[STACK_PAGES];
            u8 pages[STACK_PAGES][PAGE];
        } sparse;
    };
    // Python's frames follow the stack, so they may reach this far.
    struct python_frame spare[PYTHON_FRAMES];
    struct python python;
    // The last stack that was sent, with its outer end at the end. The reader keeps the same bytes.
    u8 last[LARGEST_COPY], after_last[LARGEST_COPY];
    u64 python_words[PYTHON_FRAME_WORDS];
    struct python_window python_window;
    u64 neighbours[NEIGHBOURS];
    // Loop variables. In registers, the verifier would follow each of their values.
    volatile u64 page_count, next_page, after_last_taken, next_frame, copied, unrepeated;
    struct gap gap;
};

// The most that follows a record.
enum { MOST_COPIED = __builtin_offsetof(struct scratch, python) - sizeof(struct record) };

struct {
    MAP_NUMBER(type, MAP_ARRAY);
    MAP_NUMBER(max_entries, 1);
    MAP_TYPE(key, u32);
    MAP_TYPE(value, struct state);
} states SECTION(".maps");

// One for each CPU. A per-CPU map cannot hold values this large.
struct {
    MAP_NUMBER(type, MAP_ARRAY);
    MAP_NUMBER(max_entries, 1);
    MAP_TYPE(key, u32);
    MAP_TYPE(value, struct scratch);
} scratches SECTION(".maps");

struct {
    MAP_NUMBER(type, MAP_TASK_STORAGE);
    MAP_NUMBER(map_flags, NO_PREALLOCATION);
    MAP_TYPE(key, int);
    MAP_TYPE(value, struct progress);
} in_progress SECTION(".maps");

struct {
    MAP_NUMBER(type, MAP_RING);
    MAP_NUMBER(max_entries, PAGE);
} ring SECTION(".maps");

// The kernel lets only programs with a GPL-compatible licence read memory.
char licence[] SECTION("license") = "Dual MIT/GPL";

INLINE struct state *the_state(void) {
    return map_lookup(&states, &(u32){0});
}

INLINE struct scratch *this_scratch(void) {
    return map_lookup(&scratches, &(u32){current_cpu()});
}

INLINE struct upid id_at_level(struct task_struct *task, u64 level) {
    struct pid *pid = (struct pid *)kernel_word(&task->thread_pid);
    struct upid id = {0};
    if ((u32)kernel_word(&pid->level) >= level) read_kernel(&id, sizeof id, (char *)&pid->numbers + level * sizeof id);
    return id;
}

// 0 for a task that the recorder's namespace cannot see.
INLINE u32 id_of(const struct state *state, struct task_struct *task) {
    struct upid id = id_at_level(task, state->namespace_level);
    return (u64)id.ns == state->namespace ? id.nr : 0;
}

// A page's place among its neighbours.
INLINE u64 neighbour_index(u64 address) {
    u64 index = (address >> PAGE_SHIFT) % TABLE_ENTRIES;
    return index % 16 + (index >= TABLE_ENTRIES - 16 ? NEIGHBOURS - 16 : 0);
}

// Reads the entries around the page's own from its last-level table.
INLINE struct page read_neighbours(u64 *neighbours, u64 table, u64 address) {
    u64 index = neighbour_index(address), first = (address >> PAGE_SHIFT) % TABLE_ENTRIES - index;
    read_kernel(neighbours, NEIGHBOURS * sizeof *neighbours, (u64 *)table + first);
    PIN(index);
    return (struct page){neighbours[index % NEIGHBOURS], table, PAGE_SHIFT};
}

INLINE struct page find_with_neighbours(u64 *neighbours, const struct paging *paging, u64 root, u64 address) {
    struct page page = find_table(paging, root, address);
    if (page.table) return read_neighbours(neighbours, page.table, address);
    __builtin_memset(neighbours, 0, NEIGHBOURS * sizeof *neighbours);
    return page;
}

// A brief fault fills the table that was there at its beginning, which spares the walk. During a long one, another
// thread may have that table freed and put to other use.
INLINE struct page find_after_fault(u64 *neighbours, const struct paging *paging, struct progress *before, u64 time) {
    if (before->table && time < BRIEF_FAULT) {
        struct page page = read_neighbours(neighbours, before->table, before->address);
        if (page.entry & PRESENT) return page;
    }
    return find_with_neighbours(neighbours, paging, before->root, before->address);
}

// Other threads fault nearby too, so only entries with the same rights count, and for a writable page only those of
// the same run of physical memory.
INLINE u32 count_new_pages(struct scratch *scratch, const struct progress *before, struct page page, u64 address) {
    if (!(page.entry & PRESENT)) return 0;
    if (!page.table || (before->entry & PRESENT)) return 1;
    if (page.entry & WRITABLE) {
        if ((page.entry ^ address) & PAGE) return 1;
        u64 buddy = neighbour_index(address) ^ 1;
        PIN(buddy);
        if ((scratch->neighbours[buddy % NEIGHBOURS] ^ page.entry) != PAGE) return 1;
    }
    u32 count = 0;
#pragma unroll
    for (int i = 0; i < NEIGHBOURS; i++) {
        u64 now = scratch->neighbours[i];
        count += now & ~before->neighbours[i] & ~((now ^ page.entry) >> 1) & PRESENT;
    }
    return count ? count : 1;
}

// Takes the next page of the stack, if it is present. Not inlined, so that the verifier reads it once.
__attribute__((noinline)) int take_page(u64 root, u64 base, u64 page_total) {
    struct state *state = the_state();
    struct scratch *scratch = this_scratch();
    if (!state || !scratch) return 0;
    u64 number = scratch->next_page, slot = scratch->page_count;
    if (number >= scratch->gap.start && number < scratch->gap.end) number = scratch->gap.end;
    if (number + OUTER_PAGES < page_total && (slot >= STACK_PAGES - OUTER_PAGES || number >= SCANNED_PAGES)) {
        number = page_total - OUTER_PAGES;
    }
    PIN(slot);
    if (number >= page_total || slot >= STACK_PAGES) return 0;
    u64 address = base + number * PAGE;
    int is_present = find_page(&state->paging, root, address).entry & PRESENT;
    if (is_present && !read_user(scratch->sparse.pages[slot], PAGE, address)) {
        scratch->sparse.numbers[slot] = number;
        scratch->page_count = slot + 1;
        int ends_gap = number == scratch->next_page && number >= scratch->after_last_taken + LEAST_GAP;
        if (ends_gap && !scratch->gap.end) {
            scratch->gap.start = scratch->after_last_taken;
            scratch->gap.end = number;
        }
        scratch->after_last_taken = number + 1;
    }
    scratch->next_page = number + 1;
    return 1;
}

__attribute__((noinline)) int take_pages(u64 root, u64 base, u64 page_total) {
    for (int i = 0; i < STACK_PAGES; i++) {
        if (!take_page(root, base, page_total)) return 0;
    }
    return 1;
}

// Returns the bytes that follow the record.
INLINE u64 copy_stack(struct scratch *scratch, struct task_struct *task, u64 root, struct gap *gap) {
    // In an exec the registers are the old program's, and a search for its stack would only waste time.
    if (!task->mm->end_code) return 0;
    // A thread's own data lies just above its stack. Below the stack pointer, both differences wrap.
    u64 sp = scratch->record.registers.sp, to_main = task->mm->start_stack + 8 - sp, to_own = task->thread.fsbase - sp;
    u64 length = to_main < to_own ? to_main : to_own;
    if (length > LONGEST_STACK) length = FOREIGN_STACK;
    PIN(length);
    if (gap->sp != sp) *gap = (struct gap){.sp = sp};
    if (length <= sizeof scratch->whole && !gap->end && !read_user(scratch->whole, length, sp)) return length;

    scratch->record.flags |= STACK_IS_SPARSE;
    scratch->page_count = scratch->next_page = scratch->after_last_taken = 0;
    scratch->gap = *gap;
    u64 base = sp & -PAGE, page_total = (sp + length - base + PAGE - 1) / PAGE;
    for (int i = 0; i <= SCANNED_PAGES / STACK_PAGES && take_pages(root, base, page_total); i++) {}
    *gap = scratch->gap;
    return sizeof scratch->sparse.numbers + scratch->page_count * PAGE;
}

// Leaves out the outermost block that is still to be sent, if the last stack has it too.
INLINE int skip_repeated_block(struct scratch *scratch, u64 stack_bytes, u64 block) {
    u64 at = scratch->unrepeated - block, last_at = at + LARGEST_COPY - stack_bytes;
    PIN(at);
    PIN(last_at);
    if (at > LARGEST_COPY - block || last_at > LARGEST_COPY - block) return 0;
    const u64 *now = (u64 *)((u8 *)&scratch->sparse + at), *before = (u64 *)(scratch->last + last_at);
#pragma unroll
    for (u64 i = 0; i < block / sizeof(u64); i++) {
        if (now[i] != before[i]) return 0;
    }
    scratch->unrepeated = at;
    return 1;
}

// Not inlined, so that the verifier reads it once.
__attribute__((noinline)) int skip_long_block(u64 stack_bytes) {
    struct scratch *scratch = this_scratch();
    return scratch && skip_repeated_block(scratch, stack_bytes, LONG_BLOCK);
}

// This costs the program about what writing them would. But the ring can be small, and its reader has little to fetch.
__attribute__((noinline)) int skip_long_blocks(u64 stack_bytes) {
    for (int i = 0; i < LARGEST_COPY / LONG_BLOCK && skip_long_block(stack_bytes); i++) {}
    return 0;
}

__attribute__((noinline)) int skip_short_blocks(u64 stack_bytes) {
    struct scratch *scratch = this_scratch();
    if (!scratch) return 0;
#pragma nounroll
    for (int i = 1; i < LONG_BLOCK / SHORT_BLOCK && skip_repeated_block(scratch, stack_bytes, SHORT_BLOCK); i++) {}
    return 0;
}

INLINE void remember_stack(struct scratch *scratch) {
    u64 bytes = scratch->unrepeated, at = LARGEST_COPY - scratch->record.repeated - bytes;
    PIN(bytes);
    PIN(at);
    // The verifier cannot tell that the sum is within `last`, so the spare room after it is as large again.
    if (bytes <= LARGEST_COPY && at <= LARGEST_COPY) read_kernel(scratch->last + at, bytes, &scratch->sparse);
}

INLINE int take_python_frame(struct scratch *scratch, const u64 *words) {
    u64 at = scratch->copied;
    PIN(at);
    if (at > MOST_COPIED - sizeof(struct python_frame) || scratch->record.python_frames == PYTHON_FRAMES) return 0;
    *(struct python_frame *)(scratch->whole + at) = (struct python_frame){
        .code = python_word(words, scratch->python.code),
        .instruction = python_word(words, scratch->python.instruction),
        .flags = python_word(words, scratch->python.flags),
    };
    scratch->next_frame = python_word(words, scratch->python.caller);
    scratch->copied = at + sizeof(struct python_frame);
    scratch->record.python_frames++;
    return 1;
}

// Takes the next frame, and the callers that lie in the window with it. Returns whether to go on.
// Not inlined, so that the verifier reads it once.
__attribute__((noinline)) int take_nearby_python_frames(u64 native_bytes) {
    struct scratch *scratch = this_scratch();
    if (!scratch) return 0;
    struct python_window *window = &scratch->python_window;
    u64 bytes = scratch->python.frame_bytes, frame = scratch->next_frame;
    PIN(bytes);
    if (!frame || bytes > sizeof scratch->python_words) return 0;
    if (frame - scratch->record.registers.sp < native_bytes) {
        // From Python 3.12, each call from C has a frame on the native stack. Its caller may still be in the window.
        u64 *words = scratch->python_words;
        if (read_user(words, bytes, frame) || !take_python_frame(scratch, words)) return 0;
    } else if (!python_frame_in(window, frame) && !fill_python_window(window, frame, bytes)) {
        return 0;
    }
#pragma nounroll
    for (int i = 0; i < PYTHON_FRAMES_A_CALL; i++) {
        const u64 *words = python_frame_in(window, scratch->next_frame);
        if (!words) break;
        if (!take_python_frame(scratch, words)) return 0;
    }
    return scratch->next_frame != 0;
}

__attribute__((noinline)) int take_python_frames(u64 native_bytes) {
    for (int i = 0; i < PYTHON_FRAMES && take_nearby_python_frames(native_bytes); i++) {}
    return 0;
}

// Appends them to so many bytes of stack, the innermost first, and returns the bytes of both.
INLINE u64 add_python_frames(struct scratch *scratch, struct task_struct *task, u64 stack_bytes) {
    struct python *python = map_lookup(&pythons, &(u64){task->mm->start_stack});
    u64 native_bytes = stack_bytes + scratch->record.repeated;
    if (!python || !native_bytes) return stack_bytes;
    scratch->python = *python;
    scratch->next_frame = innermost_python_frame(python, task->thread.fsbase);
    scratch->copied = stack_bytes;
    scratch->python_window.start = scratch->python_window.end = 0;
    take_python_frames(native_bytes);
    if (scratch->next_frame) scratch->record.flags |= PYTHON_IS_TRUNCATED;
    return scratch->copied;
}

INLINE void send(struct state *state, struct scratch *scratch, u64 stack_bytes) {
    u64 size = state->ring_size, unread = ring_query(&ring, RING_UNREAD);
    // The last eighth of the ring is kept for faults without their stacks.
    if (stack_bytes && unread + stack_bytes > size - size / 8) {
        scratch->record.flags |= STACK_WAS_DROPPED;
        stack_bytes = scratch->unrepeated = scratch->record.repeated = scratch->record.python_frames = 0;
    }
    PIN(stack_bytes);
    if (stack_bytes > MOST_COPIED) return;
    u64 bytes = sizeof scratch->record + stack_bytes, step = size < 8 << 20 ? size / 8 : 1 << 20;
    int crosses_step = (unread & (step - 1)) + bytes + 8 >= step;
    u64 wakeup = crosses_step ? FORCE_WAKEUP : NO_WAKEUP;
    if (ring_write(&ring, scratch, bytes, wakeup)) {
        __sync_fetch_and_add(&state->lost, 1);
    } else {
        remember_stack(scratch);
    }
}

// `sample` is null for a fault that failed.
INLINE int finish(const struct sample *sample, int has_failed) {
    struct task_struct *task = current_task();
    struct progress *before = task_storage(&in_progress, task, 0, 0);
    if (!before || !before->start) return 0;
    u64 end = monotonic_nanoseconds(), start = before->start;
    before->start = 0;
    struct state *state = the_state();
    struct scratch *scratch = this_scratch();
    if (!state || !scratch) return 0;

    struct record *record = &scratch->record;
    if (before->global_tid != task->pid) {
        before->global_tid = task->pid;
        before->pid = id_of(state, task->group_leader);
        before->tid = id_of(state, task);
    }
    if (!before->pid || before->pid == state->recorder) return 0;
    record->pid = before->pid;
    record->tid = before->tid;
    struct page page = find_after_fault(scratch->neighbours, &state->paging, before, end - start);
    record->start = start;
    record->end = end;
    record->address = before->address;
    record->entry_before = before->entry;
    record->entry_after = page.entry;
    record->pages = count_new_pages(scratch, before, page, before->address);
    record->outcome = has_failed ? FAILED : task->maj_flt == before->major_faults ? MINOR : MAJOR;
    record->page_shift = page.shift;
    record->flags = has_failed || (sample->registers.cs & 3) ? 0 : IN_KERNEL_MODE;
    if (has_failed || record->flags) {
        read_kernel(&record->registers, sizeof record->registers, user_registers(task));
    } else {
        record->registers = sample->registers;
    }
    record->python_frames = 0;
    u64 stack_bytes = state->wants_stacks ? copy_stack(scratch, task, before->root, &before->gap) : 0;
    scratch->unrepeated = stack_bytes;
    if (stack_bytes >= LONG_BLOCK) skip_long_blocks(stack_bytes);
    skip_short_blocks(stack_bytes);
    record->repeated = stack_bytes - scratch->unrepeated;
    record->cpu = current_cpu();
    send(state, scratch, add_python_frames(scratch, task, scratch->unrepeated));
    return 0;
}

SECTION("perf_event") int fault_begins(struct sample *sample) {
    struct task_struct *task = current_task();
    struct state *state = the_state();
    struct progress *progress = task_storage(&in_progress, task, 0, CREATE_STORAGE);
    if (!state) return 0;
    if (!progress) {
        __sync_fetch_and_add(&state->lost, 1);
        return 0;
    }
    u64 address = sample->address;
    progress->root = (u64)task->mm->pgd;
    struct page page = find_with_neighbours(progress->neighbours, &state->paging, progress->root, address);
    progress->address = address;
    progress->entry = page.entry;
    progress->table = page.table;
    progress->major_faults = task->maj_flt;
    progress->start = monotonic_nanoseconds();
    return 0;
}

// One program serves minor and major faults, since the command waits while each is verified. The kernel has counted a
// major fault before it reports the end.
SECTION("perf_event") int fault_ends(struct sample *sample) {
    return finish(sample, 0);
}

// A fault that fails has no end event. Tasks that are not traced have no storage, so this passes them by.
SECTION("raw_tp/signal_generate") int signal_is_sent(u64 *arguments) {
    struct task_struct *task = current_task();
    int is_own_failure = (arguments[0] == SIGSEGV || arguments[0] == SIGBUS) && arguments[2] == (u64)task;
    struct progress *progress = is_own_failure ? task_storage(&in_progress, task, 0, 0) : 0;
    // The kernel's siginfo: the number, errno, a code that is positive for a fault, and then the address.
    u64 *info = (u64 *)arguments[1];
    if (!progress || (int)kernel_word(info + 1) <= 0 || kernel_word(info + 2) != progress->address) return 0;
    return finish(0, 1);
}

// Run by the recorder itself, with a guess at the number of levels and at how many GiB lie below its root table.
SECTION("raw_tp/calibrate") int calibrate(u64 *arguments) {
    struct task_struct *task = current_task();
    struct state *state = the_state();
    u64 root = kernel_word(&task->mm->pgd);
    struct paging guess = {.direct_map = ((root >> 30) - arguments[1]) << 30, .levels = arguments[0]};
    struct mark mark = {.address = arguments[3], .value = arguments[4]};
    if (!state || !is_right_guess(&guess, root, mark)) return 0;
    state->paging = guess;
    state->namespace_level = task->thread_pid->level;
    struct upid id = id_at_level(task->group_leader, state->namespace_level);
    state->namespace = (u64)id.ns;
    state->recorder = id.nr;
    state->wants_stacks = arguments[2];
    state->ring_size = ring_query(&ring, RING_SIZE);
    return 1;
}
