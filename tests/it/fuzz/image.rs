//! A damaged image is never opened. If its checksum is repaired, reading may panic, which the commands report, but
//! it never hangs, overflows the stack or runs out of memory.
#![cfg(unix)]

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use julienne::image::{self, BindingKind, Cache, DispatchKey, Image, Progress};
use julienne::ir::{ImageMethod, MethodOrigin};
use julienne::types::value::{Contents, ObjectData};
use julienne::types::{GlobalRef, Value};
use julienne::{Options, Session};

use super::{Case, Plan, fuzz};

/// The magic and the checksum.
const HEADER: usize = 12;
const DAMAGES_AS_USERS_MEET_THEM: u32 = 4;
const CALLS: [&str; 3] = ["sum(::Vector{Float64})", "get(::Dict{String, Int64}, ::String, ::Int64)", "sin(1)"];

/// A process holds one image, so each case has a worker.
#[test]
fn survives_damage() {
    fuzz(Plan { quick: 3, per_worker: 1 }, || {
        |case: &mut Case| {
            case.record("");
            let whole = fs::read(Image::cached_file(&Default::default()).unwrap()).unwrap();
            let (options, path) = julia_that_cannot_export(case.folder);
            for _ in 0..DAMAGES_AS_USERS_MEET_THEM {
                let bytes = broken(&mut case.random, whole.clone());
                fs::write(&path, &bytes).unwrap();
                assert!(bytes == whole || Image::load(&options).is_err(), "a damaged image was opened");
            }
            fs::write(&path, forged(&mut case.random, whole)).unwrap();
            std::panic::set_hook(Box::new(|_| {}));
            if let Ok(mut session) = Session::open(&Options { image: options, ..Options::default() }) {
                read_everything(Image::system());
                CALLS.iter().for_each(|call| attempt(|| session.infer(call)));
            }
        }
    });
}

/// Its options, and where its image belongs.
fn julia_that_cannot_export(folder: &Path) -> (image::Options, PathBuf) {
    let julia = folder.join("julia");
    let script =
        "#!/bin/sh\ncase \"$*\" in *exporter.jl*) exit 1;; esac\nprintf 'julienne\\n1.12.5\\n%s\\n%s\\n' \"$0\" \"$0\"";
    fs::write(&julia, script).unwrap();
    fs::set_permissions(&julia, fs::Permissions::from_mode(0o755)).unwrap();
    let cache = Some(folder.join("cache"));
    let options = image::Options { julia: Some(julia), cache, offline: true, progress: Progress::Hidden };
    Image::cached_file(&options).unwrap_err();
    let path = Cache::locate(&options).unwrap().entries()[0].path.join("system.image");
    (options, path)
}

/// Cut short, or with a flipped bit, a lost block or trailing bytes.
fn broken(random: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    let at = if random.bool() { random.usize(..200) } else { random.usize(..bytes.len()) };
    match random.u32(..4) {
        0 => bytes.truncate(at),
        1 => bytes[at] ^= 1 << random.u32(..8),
        2 => bytes.iter_mut().skip(at).take(4096).for_each(|byte| *byte = 0),
        _ => bytes.extend_from_within(..at.min(4096)),
    }
    bytes
}

/// With damage in up to thousands of places, spread over the file or close together, and the checksum of that.
fn forged(random: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    let width = (bytes.len() - HEADER) >> random.u32(..6);
    let start = random.usize(HEADER..=bytes.len() - width);
    for _ in 0..1 << random.u32(2..13) {
        let at = start + random.usize(..width);
        match random.u32(..4) {
            0 => bytes[at] = bytes[at].wrapping_add_signed(random.i8(-2..=2)),
            1 => bytes[at] ^= 1 << random.u32(..8),
            2 => bytes[at] = random.u8(..),
            _ => bytes.iter_mut().skip(at).take(random.usize(1..6)).for_each(|byte| *byte = 0xff),
        }
    }
    let checksum = crc32c::crc32c(&bytes[HEADER..]);
    bytes[HEADER - 4..HEADER].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

fn attempt<T>(read: impl FnOnce() -> T) {
    _ = catch_unwind(AssertUnwindSafe(read));
}

fn read_everything(image: &'static Image) {
    let mut methods = image.methods();
    let mut has_ended = false;
    while !has_ended {
        attempt(|| {
            let Some(method) = methods.next() else { return has_ended = true };
            let MethodOrigin::Image(ImageMethod { index, .. }) = method.origin else { return };
            attempt(|| (image.method_def(index), image.method_body(index), image.method_source(index)));
            if index.is_multiple_of(16) {
                image.candidates(method.table, &DispatchKey::of(method.signature), |_| {});
                _ = method.signature.to_string();
            }
        });
    }
    let (mut pending, mut seen) = (Vec::new(), HashSet::new());
    attempt(|| {
        for module in image.modules().iter().map(|info| info.module) {
            for name in image.names(module).map(|name| GlobalRef::new(module, name)) {
                attempt(|| {
                    match image.binding(name).map(|binding| binding.kind) {
                        Some(BindingKind::Constant(constant)) => pending.push(constant.value().clone()),
                        _ => pending.extend(image.global_value(name)),
                    }
                    image.docstrings(name)
                });
            }
        }
    });
    while let Some(value) = pending.pop() {
        attempt(|| read_value(&value, &mut pending, &mut seen));
    }
}

fn read_value(value: &Value, pending: &mut Vec<Value>, seen: &mut HashSet<usize>) {
    if let Some(name) = value.as_type().and_then(|ty| ty.head()) {
        _ = (name.info(), name.declared_field_types(), name.ancestors());
    }
    let object = value.as_object().filter(|&object| seen.insert(std::ptr::from_ref(object).addr()));
    match object.map(|object| &object.data) {
        Some(ObjectData::Fields(fields)) => pending.extend(fields.iter().flatten().cloned()),
        Some(ObjectData::MemoryRef { memory, .. }) => pending.push(memory.clone()),
        Some(ObjectData::Mutable(object)) => {
            if let Contents::Values(values) = &*object.contents().read() {
                pending.extend(values.iter().flatten().cloned());
            }
        }
        _ => {}
    }
}
