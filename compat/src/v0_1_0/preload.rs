// Written by `cargo xtask client`. If it stops compiling, mend the crate and not this file.

use crate::{Exactly, any, type_of};

use heft_preload::INJECTED_LIBRARY as _;
static INJECTED_LIBRARY: &&[u8] = &heft_preload::INJECTED_LIBRARY;

use heft_preload::ATTACHED_LIBRARY as _;
static ATTACHED_LIBRARY: &&[u8] = &heft_preload::ATTACHED_LIBRARY;

use heft_preload::STANDALONE_LIBRARY as _;
static STANDALONE_LIBRARY: &&[u8] = &heft_preload::STANDALONE_LIBRARY;

use heft_preload::HEADER as _;
static HEADER: &&str = &heft_preload::HEADER;
