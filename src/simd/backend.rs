//! Which instruction set runs the kernels.

use std::fmt;
use std::sync::OnceLock;

#[cfg(target_arch = "aarch64")]
use super::neon::Neon;
use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
use super::{Avx512, avx2::Avx2};
use super::{Kernel, Simd};

/// An instruction set that this processor has. Every back end gives the same bytes and the same answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backend(Proof);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Proof {
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
    Portable,
}

impl Backend {
    /// The back end in use: the fastest there is, unless the environment variable `SKIPSTONE_SIMD` names another that
    /// the processor has (`avx512`, `avx2`, `neon` or `portable`). It is chosen once.
    #[inline]
    pub fn active() -> Self {
        static ACTIVE: OnceLock<Backend> = OnceLock::new();
        *ACTIVE.get_or_init(|| Self::choose(&std::env::var("SKIPSTONE_SIMD").unwrap_or_default()))
    }

    fn choose(wanted: &str) -> Self {
        let named = Self::available().find(|backend| backend.name().eq_ignore_ascii_case(wanted.trim()));
        named.or(Self::available().next()).expect("the portable back end is always there")
    }

    /// Every back end that this processor has, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let proofs = [
            #[cfg(target_arch = "x86_64")]
            Avx512::detect().map(Proof::Avx512),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(Proof::Avx2),
            #[cfg(target_arch = "aarch64")]
            Neon::detect().map(Proof::Neon),
            Some(Proof::Portable),
        ];
        proofs.into_iter().flatten().map(Self)
    }

    /// The name that `SKIPSTONE_SIMD` takes.
    pub fn name(self) -> &'static str {
        self.c_name().to_str().expect("names are ASCII")
    }

    pub(crate) fn c_name(self) -> &'static std::ffi::CStr {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Proof::Avx512(_) => c"avx512",
            #[cfg(target_arch = "x86_64")]
            Proof::Avx2(_) => c"avx2",
            #[cfg(target_arch = "aarch64")]
            Proof::Neon(_) => c"neon",
            Proof::Portable => c"portable",
        }
    }

    #[inline(always)]
    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Proof::Avx512(simd) => simd.run(kernel),
            #[cfg(target_arch = "x86_64")]
            Proof::Avx2(simd) => simd.run(kernel),
            #[cfg(target_arch = "aarch64")]
            Proof::Neon(simd) => simd.run(kernel),
            Proof::Portable => Portable.run(kernel),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_picks_its_back_end_and_anything_else_the_fastest() {
        for backend in Backend::available() {
            assert_eq!(Backend::choose(backend.name()), backend);
            assert_eq!(Backend::choose(&format!(" {} ", backend.name().to_uppercase())), backend);
        }
        for other in ["", "mmx"] {
            assert_eq!(Some(Backend::choose(other)), Backend::available().next());
        }
    }
}
