//! Tables whose index types name them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A row's place in one table.
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Defines a type of [`Id`] for each name.
#[macro_export]
macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(NameId, LibraryId, LocationId, FrameId, StackId, ProcessId, ThreadId, SiteId, MappingId, GroupId);

impl LibraryId {
    /// Stands for code that is in no library, such as a JIT's.
    pub const NONE: Self = Self(0);
}

impl StackId {
    /// The empty stack, on which whole stacks stand.
    pub const ROOT: Self = Self(0);
    /// The root of stacks whose outer frames are missing.
    pub const TRUNCATED: Self = Self(1);
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> Column<I, T> {
    pub fn filled(length: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self(vec![value; length], PhantomData)
    }

    pub fn with_capacity(length: usize) -> Self {
        Self(Vec::with_capacity(length), PhantomData)
    }

    pub fn push(&mut self, value: T) -> I {
        self.0.push(value);
        I::new(self.0.len() - 1)
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.0.iter().enumerate().map(|(index, value)| (I::new(index), value))
    }

    /// Another column of the same table.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Column<I, U> {
        self.0.iter().map(convert).collect()
    }
}

impl<I, T> Default for Column<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for Column<I, T> {
    fn from_iter<V: IntoIterator<Item = T>>(values: V) -> Self {
        Self(values.into_iter().collect(), PhantomData)
    }
}

impl<I: Id, T> Index<I> for Column<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Column<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}
