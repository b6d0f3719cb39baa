// Copies the words that say where each of a thread's Python frames is. `heft-python` says what they mean.
#pragma once

#include "page_tables.h"

enum { PYTHON_FRAMES = 255, PYTHON_FRAME_WORDS = 16, NO_C_FRAME = 0xffff };
enum { PYTHON_WINDOW = 2048, PYTHON_FRAMES_A_CALL = 16 };

// The offsets of one process's Python, which the recorder enters once heft's library has found them.
struct python {
    // From the thread pointer. The thread's state is at one of them.
    u64 states[2];
    // In that state.
    u16 thread, frame, frame_in_c_frame;
    // In a frame.
    u16 code, caller, instruction, flags, frame_bytes;
};

struct python_frame {
    u64 code, instruction, flags;
};

// A copy of a frame and of the memory below it. Python stacks up its frames, so that memory holds the nearest callers,
// and one read serves for all of them.
struct python_window {
    // Frames that start in this range of addresses lie whole in the copy.
    u64 start, end;
    u8 bytes[PYTHON_WINDOW + PYTHON_FRAME_WORDS * sizeof(u64)];
};

// By the start of the main stack, which a fork inherits and an exec changes.
struct {
    MAP_NUMBER(type, MAP_RECENT);
    MAP_NUMBER(max_entries, 512);
    MAP_TYPE(key, u64);
    MAP_TYPE(value, struct python);
} pythons SECTION(".maps");

// 0 if it cannot be read.
INLINE u64 user_word(u64 address) {
    u64 word;
    read_user(&word, sizeof word, address);
    return word;
}

INLINE u64 innermost_python_frame(const struct python *python, u64 thread) {
    u64 state = user_word(thread + python->states[0]);
    if (!state) state = user_word(thread + python->states[1]);
    if (!state || user_word(state + python->thread) != thread) return 0;
    u64 frame = user_word(state + python->frame);
    return python->frame_in_c_frame == NO_C_FRAME ? frame : user_word(frame + python->frame_in_c_frame);
}

// Returns whether it could be read. It stays within the frame's page, since the one below may be absent.
INLINE int fill_python_window(struct python_window *window, u64 frame, u64 frame_bytes) {
    u64 below = frame % PAGE;
    PIN(below);
    if (below > PYTHON_WINDOW) below = PYTHON_WINDOW;
    window->start = frame - below;
    window->end = frame + 1;
    return !read_user(window->bytes, below + frame_bytes, window->start);
}

INLINE const u64 *python_frame_in(const struct python_window *window, u64 frame) {
    u64 at = frame - window->start;
    PIN(at);
    return at <= PYTHON_WINDOW && frame < window->end ? (u64 *)(window->bytes + at) : 0;
}

INLINE u64 python_word(const u64 *frame, u64 offset) {
    return frame[offset / 8 % PYTHON_FRAME_WORDS];
}
