//! What the recorder wants to know of Python, and why it may not be told.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Python {
    Off,
    #[default]
    Frames,
    /// The small objects too, which never reach `malloc`.
    Objects,
}

impl Python {
    pub fn of(word: u32) -> Self {
        [Self::Frames, Self::Objects].into_iter().find(|&wish| wish as u32 == word).unwrap_or(Self::Off)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoFrames {
    UnknownVersion,
    UnknownBuild,
    /// A thread runs the evaluator, and its state was not found.
    NoState,
    /// The process has another Python already.
    SecondInterpreter,
}

impl NoFrames {
    pub fn of(word: u64) -> Option<Self> {
        let all = [Self::UnknownVersion, Self::UnknownBuild, Self::NoState, Self::SecondInterpreter];
        all.into_iter().find(|&cause| cause as u64 == word)
    }
}
