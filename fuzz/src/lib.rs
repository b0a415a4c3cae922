//! What the fuzz targets share. `.ci/fuzz` runs them, and the formats are those of `tests/damage`.

#[path = "../../tests/damage/formats/mod.rs"]
pub mod formats;

use std::path::Path;
use std::{env, fs, panic};

use formats::Format;
pub use libfuzzer_sys;

/// A target that gives each input to each of some formats.
#[macro_export]
macro_rules! target {
    ($($module:ident::$format:ident),+) => {
        $crate::libfuzzer_sys::fuzz_target!(
            init: {
                $crate::let_decoders_panic();
                $($crate::sow::<$crate::formats::$module::$format>(stringify!($format));)+
            },
            |bytes: &[u8]| {
                $($crate::run::<$crate::formats::$module::$format>(bytes);)+
            }
        );
    };
}

/// Writes a format's samples into the folder that `SKIPSTONE_CORPUS` names.
pub fn sow<F: Format>(name: &str) {
    let Some(corpus) = env::var_os("SKIPSTONE_CORPUS") else { return };
    for (number, sample) in F::samples().into_iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("{name}-{number}")), sample).unwrap();
    }
}

/// Bytes whose checksums do not fit would get no further than those, which the tests cover.
pub fn run<F: Format>(bytes: &[u8]) {
    let mut bytes = bytes.to_vec();
    F::reseal(&mut bytes);
    let _ = F::exercise(&bytes);
}

/// The library turns the panics of other crates' decoders into errors, so one of those is a finding only if it
/// escapes. A panic in our own code always is.
pub fn let_decoders_panic() {
    let (abort, project) = (panic::take_hook(), Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
    panic::set_hook(Box::new(move |panic| match panic.location().map(|location| Path::new(location.file())) {
        Some(file) if file.is_absolute() && !file.starts_with(project) => eprintln!("{panic}"),
        _ => abort(panic),
    }));
}
