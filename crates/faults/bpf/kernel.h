// The little of the kernel's interface that the programs use. The loader finds each field's place by its name.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define SECTION(name) __attribute__((section(name), used))
#define INLINE static inline __attribute__((always_inline))
#define RELOCATED __attribute__((preserve_access_index))
#define MAP_NUMBER(name, value) int (*name)[value]
#define MAP_TYPE(name, type) type *name
// Keeps the compiler from checking one copy of a value and using another, which the verifier cannot follow.
#define PIN(value) asm volatile("" : "+r"(value))

enum { MAP_ARRAY = 2, MAP_RECENT = 9, MAP_RING = 27, MAP_TASK_STORAGE = 29, NO_PREALLOCATION = 1, CREATE_STORAGE = 1 };
enum { RING_UNREAD = 0, RING_SIZE = 1, NO_WAKEUP = 1, FORCE_WAKEUP = 2 };
enum { SIGBUS = 7, SIGSEGV = 11 };

struct mm_struct {
    void *pgd;
    unsigned long end_code, start_stack;
} RELOCATED;

struct thread_struct {
    unsigned long fsbase;
} RELOCATED;

struct upid {
    int nr;
    void *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
} RELOCATED;

struct task_struct {
    int pid;
    struct mm_struct *mm;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    unsigned long maj_flt;
    struct thread_struct thread;
} RELOCATED;

// x86-64's saved registers, whose order is part of the ptrace interface.
struct registers {
    u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, original_ax, ip, cs, flags, sp, ss;
};

struct sample {
    struct registers registers;
    u64 period;
    u64 address;
};

static void *(*const map_lookup)(void *map, const void *key) = (void *)1;
static u64 (*const monotonic_nanoseconds)(void) = (void *)5;
static u32 (*const current_cpu)(void) = (void *)8;
static long (*const read_user)(void *to, u32 bytes, u64 from) = (void *)112;
static long (*const read_kernel)(void *to, u32 bytes, const void *from) = (void *)113;
static long (*const ring_write)(void *ring, const void *from, u64 bytes, u64 flags) = (void *)130;
static u64 (*const ring_query)(void *ring, u64 what) = (void *)134;
static void *(*const task_storage)(void *map, struct task_struct *task, void *initial, u64 flags) = (void *)156;
static struct task_struct *(*const current_task)(void) = (void *)158;
static void *(*const user_registers)(struct task_struct *task) = (void *)175;

INLINE u64 kernel_word(const void *address) {
    u64 word;
    read_kernel(&word, sizeof word, address);
    return word;
}
