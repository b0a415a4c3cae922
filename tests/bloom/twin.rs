//! A filter written from `docs/file-format.md`, a bit at a time.

use skipstone::bloom::Layout;
use xxhash_rust::{xxh3::xxh3_64, xxh64::xxh64};

use crate::arrays::Value;

fn split_mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58476d1ce4e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d049bb133111eb);
    word ^ (word >> 31)
}

impl Value {
    pub fn hash(&self, layout: Layout) -> u64 {
        match (layout, self) {
            (Layout::Parquet, Self::Integer(_, stored) | Self::Float(_, stored) | Self::Bytes(stored)) => {
                xxh64(stored, 0)
            }
            (_, Self::Bytes(bytes)) => xxh3_64(bytes),
            (_, Self::Integer(value, _)) => {
                let high = if *value < 0 { !(value >> 64) } else { value >> 64 };
                split_mix(*value as u64 ^ split_mix(high as u64))
            }
            (_, Self::Float(value, _)) if value.is_nan() => split_mix(0x7ff8 << 48),
            (_, Self::Float(value, _)) => split_mix((value + 0.0).to_bits()),
        }
    }
}

pub struct Twin {
    layout: Layout,
    pub bitset: Vec<u8>,
}

impl Twin {
    pub fn new(layout: Layout, block_count: usize) -> Self {
        Self { layout, bitset: vec![0; block_count * layout.block_bytes()] }
    }

    fn bits_of(&self, hash: u64) -> [usize; 8] {
        const SALTS: [u32; 8] =
            [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31];
        let block_bytes = self.layout.block_bytes();
        let block = ((hash >> 32) as usize * (self.bitset.len() / block_bytes)) >> 32;
        std::array::from_fn(|lane| {
            let bit = match self.layout {
                Layout::CacheLine => usize::from(hash.wrapping_mul(0x9e3779b97f4a7c15).to_le_bytes()[lane] % 64),
                Layout::Parquet => ((hash as u32).wrapping_mul(SALTS[lane]) >> 27) as usize,
            };
            (block * 8 + lane) * block_bytes + bit
        })
    }

    pub fn insert_hash(&mut self, hash: u64) {
        self.bits_of(hash).into_iter().for_each(|bit| self.bitset[bit / 8] |= 1 << (bit % 8));
    }

    pub fn contains_hash(&self, hash: u64) -> bool {
        self.bits_of(hash).into_iter().all(|bit| self.bitset[bit / 8] >> (bit % 8) & 1 != 0)
    }

    pub fn contains(&self, value: &Value) -> bool {
        match (self.layout, value) {
            (Layout::Parquet, Value::Float(value, _)) if value.is_nan() => true,
            (Layout::Parquet, Value::Float(0.0, stored)) => [0, 0x80].into_iter().any(|sign| {
                let zero = [&vec![0; stored.len() - 1][..], &[sign]].concat();
                self.contains_hash(xxh64(&zero, 0))
            }),
            _ => self.contains_hash(value.hash(self.layout)),
        }
    }
}
