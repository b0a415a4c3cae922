//! A partial state as bytes: its sorted hashes, or past the cap its blocks. `docs/file-format.md` has the fields.

use zerocopy::little_endian::{F64, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{AdaptiveBloom, AdaptiveOptions, State};
use crate::bloom::{BloomView, Layout};
use crate::envelope::Envelope;
use crate::error::{ensure, fail};
use crate::keys::{Encoding, KeyClass, Keys, ReadyHash};
use crate::{Error, Result, memory};

const ENVELOPE: Envelope =
    Envelope { name: "adaptive filter state", magic: *b"SKAB", version: crate::format_version::ADAPTIVE };

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    layout: u8,
    class: [u8; 3],
    /// 1 if the body is blocks, and 0 if it is hashes.
    capped: u8,
    reserved: u8,
    false_rate: F64,
    max_bytes: U64,
}

enum Body<'a> {
    Hashes(&'a [u8]),
    Capped(BloomView<'a>),
}

impl AdaptiveBloom {
    /// The most bytes that [`serialize_into`](Self::serialize_into) needs.
    pub fn serialized_len_bound(&self) -> usize {
        Envelope::body_offset::<Header>()
            + match &self.state {
                State::Hashes(hashes) => hashes.entries() * size_of::<u64>(),
                State::Capped(filter) => filter.bitset().len(),
                State::Poisoned => 0,
            }
    }

    /// Writes the partial state to the front of `bytes`, and returns its length. The bytes depend only on the set of
    /// keys. A poisoned builder is refused.
    pub fn serialize_into(&self, bytes: &mut [u8]) -> Result<usize> {
        let body =
            ENVELOPE.body_of::<Header>(bytes, self.serialized_len_bound() - Envelope::body_offset::<Header>())?;
        let len = match &self.state {
            State::Hashes(hashes) => {
                let mut unwritten = &mut body[..];
                hashes.for_each(|run| Ok(std::io::Write::write_all(&mut unwritten, run.as_bytes())?))?;
                sort_distinct(body.as_chunks_mut().0) * size_of::<u64>()
            }
            State::Capped(filter) => {
                body.copy_from_slice(filter.bitset());
                body.len()
            }
            State::Poisoned => return Err(Error::Poisoned),
        };
        let header = Header {
            layout: self.options.layout as u8,
            class: KeyClass::encode(self.class),
            capped: self.is_capped().into(),
            reserved: 0,
            false_rate: self.options.false_rate.into(),
            max_bytes: self.options.max_bytes.into(),
        };
        Ok(ENVELOPE.seal(&header, bytes, len))
    }

    /// The partial state as bytes. A poisoned builder is refused.
    pub fn serialize(&self) -> Result<Vec<u8>> {
        let mut bytes = memory::zeroed_vec(self.serialized_len_bound())?;
        let len = self.serialize_into(&mut bytes)?;
        bytes.truncate(len);
        Ok(bytes)
    }

    /// Checks and loads a partial state.
    pub fn deserialize(bytes: &[u8]) -> Result<Self> {
        let (mut builder, body) = Self::open(bytes)?;
        match body {
            Body::Hashes(hashes) => builder.insert(&Keys::packed(Encoding::Hash, 8, hashes, hashes.len() / 8))?,
            Body::Capped(filter) => builder.state = State::Capped(filter.to_filter()?),
        }
        Ok(builder)
    }

    /// Checks a partial state, and tells whether it may hold `hash`, without loading it. Below the cap that is exact.
    pub fn serialized_may_contain(bytes: &[u8], hash: u64) -> Result<bool> {
        match Self::open(bytes)?.1 {
            // The checksum has just read every hash, so a binary search would save little.
            Body::Hashes(hashes) => Ok(hashes.as_chunks().0.contains(&hash.to_le_bytes())),
            Body::Capped(filter) => filter.may_contain(ReadyHash(hash)),
        }
    }

    /// Gives an empty builder with a partial state's options and class, and the state's keys where they lie.
    fn open(bytes: &[u8]) -> Result<(Self, Body<'_>)> {
        let (header, body) = ENVELOPE.open::<Header>(bytes)?;
        let (layout, class) = (Layout::from_code(header.layout.into())?, KeyClass::decode(header.class)?);
        let options =
            AdaptiveOptions { layout, false_rate: header.false_rate.get(), max_bytes: header.max_bytes.get() };
        let builder = match Self::new(options) {
            Ok(builder) if class.is_none_or(|class| class.domain().hashing() == layout.hashing()) => {
                Self { class, ..builder }
            }
            _ => fail!(Damaged, "the adaptive filter state has impossible options"),
        };
        let fits = match header.capped {
            0 => body.len().is_multiple_of(size_of::<u64>()),
            capped => capped == 1 && body.len() == options.max_blocks() * layout.block_bytes(),
        };
        ensure!(fits, Damaged, "the adaptive filter state's header does not fit its length");
        let body = match header.capped {
            0 => Body::Hashes(body),
            _ => Body::Capped(BloomView::from_bitset(layout, class, body)?),
        };
        Ok((builder, body))
    }
}

/// Moves the distinct words to the front in rising order, and returns how many there are.
fn sort_distinct(words: &mut [[u8; 8]]) -> usize {
    words.sort_unstable_by_key(|word| u64::from_le_bytes(*word));
    let mut distinct = words.len().min(1);
    for next in 1..words.len() {
        if words[next] != words[distinct - 1] {
            words[distinct] = words[next];
            distinct += 1;
        }
    }
    distinct
}
