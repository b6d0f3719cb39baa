//! A thread's registers.

/// By their DWARF numbers: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, and rip.
#[derive(Clone, Copy, Debug)]
pub struct Registers(pub [u64; Self::COUNT]);

impl Registers {
    pub const COUNT: usize = 17;
    pub const FP: usize = 6;
    pub const SP: usize = 7;
    pub const IP: usize = 16;
    /// Those that a call leaves alone.
    pub const PRESERVED: [usize; 6] = [3, 6, 12, 13, 14, 15];
    /// The bytes under the stack pointer that a function may use.
    pub const RED_ZONE: u64 = 128;

    /// Masks of perf's numbering, which is rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, rip, seven others, and r8 to r15.
    pub const PERF_IP: u64 = 0x100;
    pub const PERF_ALL: u64 = 0xff_01ff;

    /// From the words of a sample with [`Self::PERF_ALL`].
    pub fn from_perf(mut next: impl FnMut() -> u64) -> Self {
        let mut registers = [0; Self::COUNT];
        [0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15].into_iter().for_each(|at| registers[at] = next());
        Self(registers)
    }

    /// From the kernel's `pt_regs`.
    pub fn from_ptrace(saved: &[u64; 21]) -> Self {
        Self([10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16].map(|at| saved[at]))
    }

    pub fn fp(&self) -> u64 {
        self.0[Self::FP]
    }

    pub fn sp(&self) -> u64 {
        self.0[Self::SP]
    }

    pub fn ip(&self) -> u64 {
        self.0[Self::IP]
    }
}
