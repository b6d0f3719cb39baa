//! A growing array in memory of heft's own.

use core::fmt;
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;

use crate::sys;

/// Valid as all zeroes. Once memory has run out it takes nothing more, and [`Buffer::is_whole`] says so.
pub struct Buffer<T> {
    memory: Option<NonNull<T>>,
    capacity: usize,
    length: usize,
    has_overflowed: bool,
}

// SAFETY: the buffer owns its memory.
unsafe impl<T: Send> Send for Buffer<T> {}

impl<T: Copy> Buffer<T> {
    pub const fn new() -> Self {
        Self { memory: None, capacity: 0, length: 0, has_overflowed: false }
    }

    /// # Safety
    /// Zeroes must be a valid `T`.
    pub unsafe fn zeroed(length: usize) -> Option<Self> {
        let memory = Some(sys::map_private(length * size_of::<T>())?.cast());
        Some(Self { memory, capacity: length, length, has_overflowed: false })
    }

    pub fn is_whole(&self) -> bool {
        !self.has_overflowed
    }

    /// Marks this as not whole if what it was made from is not.
    pub fn depends_on<U: Copy>(&mut self, source: &Buffer<U>) {
        self.has_overflowed |= source.has_overflowed;
    }

    pub fn extend(&mut self, values: &[T]) {
        let length = self.length + values.len();
        if length > self.capacity && !self.has_overflowed {
            let capacity = (2 * length).max(4096 / size_of::<T>());
            let memory = sys::map_private(capacity * size_of::<T>()).map(NonNull::cast);
            self.has_overflowed = memory.is_none();
            if memory.is_some() {
                let old = core::mem::replace(self, Self { memory, capacity, length: 0, has_overflowed: false });
                self.extend(&old);
            }
        }
        if let (Some(memory), false) = (self.memory, self.has_overflowed) {
            // SAFETY: there is room.
            unsafe { memory.as_ptr().add(self.length).copy_from_nonoverlapping(values.as_ptr(), values.len()) };
            self.length = length;
        }
    }

    pub fn extend_with(&mut self, parts: &[&[T]]) {
        for part in parts {
            self.extend(part);
        }
    }

    pub fn leak(self) -> &'static [T] {
        // SAFETY: the memory is never unmapped, or changed again.
        unsafe { &*core::ptr::from_ref::<[T]>(&core::mem::ManuallyDrop::new(self)) }
    }

    pub fn push(&mut self, value: T) {
        self.extend(&[value]);
    }

    pub fn insert(&mut self, index: usize, value: T) {
        self.push(value);
        if self.is_whole() {
            self[index..].rotate_right(1);
        }
    }

    pub fn remove(&mut self, index: usize) {
        self.copy_within(index + 1.., index);
        self.length -= 1;
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the first `length` values are set.
        unsafe { core::slice::from_raw_parts(self.memory.unwrap_or(NonNull::dangling()).as_ptr(), self.length) }
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        unsafe { core::slice::from_raw_parts_mut(self.memory.unwrap_or(NonNull::dangling()).as_ptr(), self.length) }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        if let Some(memory) = self.memory {
            // SAFETY: the mapping is this buffer's own.
            unsafe { sys::unmap(memory.cast(), self.capacity * size_of::<T>()) };
        }
    }
}

impl Buffer<u8> {
    /// For `write!`, which then has no result to ignore.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        _ = fmt::write(self, arguments);
    }

    /// The bytes and a zero after them, which becomes part of the buffer.
    pub fn terminated(&mut self) -> Option<&core::ffi::CStr> {
        self.push(0);
        core::ffi::CStr::from_bytes_with_nul(self).ok()
    }
}

impl fmt::Write for Buffer<u8> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.extend(text.as_bytes());
        Ok(())
    }
}
