//! Seeded test data. The generator shares nothing with the library's hashes.

/// PCG-XSL-RR 128/64.
pub struct Random(u128);

impl Random {
    pub fn new(seed: u64) -> Self {
        let mut random = Self(u128::from(seed) << 1 | 1);
        random.word();
        random
    }

    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645);
        (((self.0 >> 64) ^ self.0) as u64).rotate_right((self.0 >> 122) as u32)
    }

    pub fn words(&mut self, count: usize) -> Vec<u64> {
        (0..count).map(|_| self.word()).collect()
    }

    pub fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.word()) * limit as u128) >> 64) as usize
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.word() as u8).collect()
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}
