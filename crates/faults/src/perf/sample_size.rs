//! Choosing how much of each stack the kernel copies.
//!
//! A large copy doubles what tracing adds to a fault. A loop that takes one fault after another often has a shallow
//! stack, so after a long run of those a small copy does, with few registers. The first stack that needs more ends that.
//! Those that come before the reader has seen it are cut short, and are marked as such.

/// The bytes of a small sample.
pub const SMALL: u32 = 2048;
/// The reader comes every millisecond or so, in which a thread takes a few hundred faults. After a run this long, those
/// are a small share.
const LEAST_RUN: u32 = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Small,
    Large,
}

/// How a stack fitted into its sample.
#[derive(Clone, Copy)]
pub enum Fit {
    /// In so many bytes.
    Whole(u64),
    Cut,
}

#[derive(Default)]
pub struct SampleSize {
    /// How many stacks in a row a small sample would have held.
    run: u32,
}

impl SampleSize {
    /// Returns the size to switch to, if any.
    pub fn note_stack(&mut self, fit: Fit) -> Option<Size> {
        let was_small = self.run == LEAST_RUN;
        self.run =
            if matches!(fit, Fit::Whole(bytes) if bytes <= SMALL.into()) { LEAST_RUN.min(self.run + 1) } else { 0 };
        (was_small != (self.run == LEAST_RUN)).then_some(if was_small { Size::Large } else { Size::Small })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_small_from_a_long_run_of_shallow_stacks_to_the_first_other() {
        let (mut size, shallow) = (SampleSize::default(), |count| vec![Fit::Whole(400); count as usize]);
        let stacks =
            [shallow(LEAST_RUN - 1), vec![Fit::Whole(3000)], shallow(LEAST_RUN + 5), vec![Fit::Cut; 2]].concat();
        let switches = (1..).zip(stacks).filter_map(|(number, fit)| Some((number, size.note_stack(fit)?)));
        assert_eq!(Vec::from_iter(switches), [(2 * LEAST_RUN, Size::Small), (2 * LEAST_RUN + 6, Size::Large)]);
    }
}
