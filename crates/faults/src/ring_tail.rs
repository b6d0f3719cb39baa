//! How far a ring has been read, and when to tell the kernel.

/// Room is given back this often in a ring's length. Each time takes a cache line from the thread that is faulting.
const RELEASES_A_RING: usize = 64;

#[derive(Default)]
pub struct RingTail {
    pub position: u64,
    /// The position as the kernel knows it.
    released: u64,
}

impl RingTail {
    /// Steps over a record. If it is time to tell the kernel, the result is the position that it had until now.
    pub fn advance(&mut self, length: usize, head: u64, ring_size: usize) -> Option<u64> {
        self.position += length as u64;
        let is_due = self.position == head || self.position - self.released >= (ring_size / RELEASES_A_RING) as u64;
        is_due.then(|| std::mem::replace(&mut self.released, self.position))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_goes_back_in_steps_and_whenever_the_ring_is_empty() {
        let mut tail = RingTail::default();
        let releases = [40; 5].map(|length| tail.advance(length, 200, 64 * RELEASES_A_RING));
        assert_eq!(releases, [None, Some(0), None, Some(80), Some(160)]);
    }
}
