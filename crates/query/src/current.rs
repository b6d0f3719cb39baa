//! Lets one function take an answer both in today's shape and in the shape that was released.

use std::borrow::Cow;
use std::ops::Deref;

/// `heft-profile` implements this for the released shapes, which convert. Today's shapes are only borrowed.
pub trait ToCurrent<T: Clone> {
    fn to_current(&self) -> Cow<'_, T>;
}

/// A generic parameter gets no deref coercion, and released callers may pass a `&Box<Table>` or a `&&Table`.
impl<T: Clone, P: Deref<Target: ToCurrent<T>>> ToCurrent<T> for P {
    fn to_current(&self) -> Cow<'_, T> {
        (**self).to_current()
    }
}

/// Declares that a type is today's shape of an answer.
#[macro_export]
macro_rules! is_current {
    ($name:ident $(<$lifetime:lifetime>)?) => {
        impl$(<$lifetime>)? $crate::ToCurrent<Self> for $name$(<$lifetime>)? {
            fn to_current(&self) -> std::borrow::Cow<'_, Self> {
                std::borrow::Cow::Borrowed(self)
            }
        }
    };
}
