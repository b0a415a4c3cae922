//! The operations that every back end has.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

/// One or more 64-bit lanes, with wrapping arithmetic.
///
/// Only the constructors are unsafe: once a vector exists, the processor is known to have its instructions.
/// Shift counts are below 64.
pub(crate) trait Vector:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BYTES: usize;

    /// # Safety
    ///
    /// The processor has this vector's instructions.
    unsafe fn splat(word: u64) -> Self;

    /// `lane` in both halves of every lane.
    ///
    /// # Safety
    ///
    /// The processor has this vector's instructions.
    unsafe fn splat32(lane: u32) -> Self;

    /// A lane for each byte of `word`, from byte `first` on.
    ///
    /// # Safety
    ///
    /// The processor has this vector's instructions.
    unsafe fn widen_bytes(word: &u64, first: u32) -> Self;

    /// # Safety
    ///
    /// The processor has this vector's instructions, and `BYTES` bytes are readable at `from`.
    unsafe fn load(from: *const u8) -> Self;

    /// # Safety
    ///
    /// `BYTES` bytes are writable at `to`.
    unsafe fn store(self, to: *mut u8);

    /// The bits of `self` that `other` lacks.
    fn without(self, other: Self) -> Self;

    fn is_zero(self) -> bool;

    /// The full product of the lanes' low 32 bits.
    fn widening_mul32(self, other: Self) -> Self;

    /// `1 << (lane % 64)`.
    fn one_hot(self) -> Self;

    /// Multiplies 32-bit lanes.
    fn mul32(self, other: Self) -> Self;

    /// `1 << (lane >> 27)` in 32-bit lanes: the bit that a lane's top five bits name.
    fn one_hot_of_top32(self) -> Self;

    /// A vector of this type with `word` in every lane.
    #[inline(always)]
    fn constant(self, word: u64) -> Self {
        // SAFETY: `self` proves the instructions.
        unsafe { Self::splat(word) }
    }

    #[inline(always)]
    fn times(self, factor: u64) -> Self {
        self * self.constant(factor)
    }

    #[inline(always)]
    fn xor_shift(self, count: u32) -> Self {
        self ^ (self >> count)
    }

    #[inline(always)]
    fn rotate_left(self, count: u32) -> Self {
        (self << count) | (self >> (64 - count))
    }
}

/// A 64-bit multiply for instruction sets that have only 32-bit ones.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
pub(super) fn mul_by_halves<V: Vector>(a: V, b: V) -> V {
    a.widening_mul32(b) + (((a >> 32).widening_mul32(b) + a.widening_mul32(b >> 32)) << 32)
}

/// Implements the operators of [`Vector`] for a type, each from one expression.
macro_rules! operators {
    ($(impl<$generic:ident>)? for $vector:ty; $($operator:ident $method:ident($a:ident, $b:ident: $operand:ty) => $body:expr;)+) => {
        $crate::simd::vector::operators!(@each [$($generic)?] $vector; $($operator $method($a, $b: $operand) => $body;)+);
    };
    (@each $generic:tt $vector:ty; $($operator:ident $method:ident($a:ident, $b:ident: $operand:ty) => $body:expr;)+) => {
        $($crate::simd::vector::operators!(@one $generic $vector; $operator $method($a, $b: $operand) => $body);)+
    };
    (@one [$($generic:ident)?] $vector:ty; $operator:ident $method:ident($a:ident, $b:ident: $operand:ty) => $body:expr) => {
        impl<$($generic: Vector)?> std::ops::$operator<$operand> for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: $operand) -> Self {
                let $a = self;
                $body
            }
        }
    };
}

/// Calls intrinsics from a method of a vector, or from a constructor whose caller vouches for the processor.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! proven {
    ($intrinsics:expr) => {
        // SAFETY: the vector's existence, or its constructor's contract, proves the instructions. Where they touch
        // memory, the method's contract covers that too.
        unsafe { $intrinsics }
    };
}

pub(super) use operators;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use proven;

/// Two vectors as one of twice the width, so that narrow registers run the same eight-lane kernels.
#[derive(Clone, Copy)]
pub(crate) struct Pair<V>(pub(super) V, pub(super) V);

operators! {
    impl<V> for Pair<V>;
    Add add(a, b: Self) => Pair(a.0 + b.0, a.1 + b.1);
    Sub sub(a, b: Self) => Pair(a.0 - b.0, a.1 - b.1);
    Mul mul(a, b: Self) => Pair(a.0 * b.0, a.1 * b.1);
    BitAnd bitand(a, b: Self) => Pair(a.0 & b.0, a.1 & b.1);
    BitOr bitor(a, b: Self) => Pair(a.0 | b.0, a.1 | b.1);
    BitXor bitxor(a, b: Self) => Pair(a.0 ^ b.0, a.1 ^ b.1);
    Shl shl(a, count: u32) => Pair(a.0 << count, a.1 << count);
    Shr shr(a, count: u32) => Pair(a.0 >> count, a.1 >> count);
}

impl<V: Vector> Vector for Pair<V> {
    const BYTES: usize = 2 * V::BYTES;

    #[inline(always)]
    unsafe fn splat(word: u64) -> Self {
        // SAFETY: the caller's promise covers both halves.
        unsafe { Pair(V::splat(word), V::splat(word)) }
    }

    #[inline(always)]
    unsafe fn splat32(lane: u32) -> Self {
        // SAFETY: the caller's promise covers both halves.
        unsafe { Pair(V::splat32(lane), V::splat32(lane)) }
    }

    #[inline(always)]
    unsafe fn widen_bytes(word: &u64, first: u32) -> Self {
        // SAFETY: the caller's promise covers both halves.
        unsafe { Pair(V::widen_bytes(word, first), V::widen_bytes(word, first + V::BYTES as u32 / 8)) }
    }

    #[inline(always)]
    unsafe fn load(from: *const u8) -> Self {
        // SAFETY: the caller's promise covers both halves.
        unsafe { Pair(V::load(from), V::load(from.add(V::BYTES))) }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller's promise covers both halves.
        unsafe {
            self.0.store(to);
            self.1.store(to.add(V::BYTES));
        }
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Pair(self.0.without(other.0), self.1.without(other.1))
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        (self.0 | self.1).is_zero()
    }

    #[inline(always)]
    fn widening_mul32(self, other: Self) -> Self {
        Pair(self.0.widening_mul32(other.0), self.1.widening_mul32(other.1))
    }

    #[inline(always)]
    fn one_hot(self) -> Self {
        Pair(self.0.one_hot(), self.1.one_hot())
    }

    #[inline(always)]
    fn mul32(self, other: Self) -> Self {
        Pair(self.0.mul32(other.0), self.1.mul32(other.1))
    }

    #[inline(always)]
    fn one_hot_of_top32(self) -> Self {
        Pair(self.0.one_hot_of_top32(), self.1.one_hot_of_top32())
    }
}
