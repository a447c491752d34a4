//! Predicted invalidations of Julia's precompiled code, against the log of the installed Julia.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use julienne::image::Image;
use julienne::invalidation::Prediction;
use julienne::{Options, Session};

/// Generated variable names are not part of a type's identity.
fn without_digits(signature: &str) -> String {
    signature.split("#s").map(|part| part.trim_start_matches(|letter: char| letter.is_ascii_digit())).collect()
}

#[test]
fn what_julia_invalidates_is_predicted() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it");
    let mut session = Session::open(&Options::default()).expect("the image loads");
    session.load(folder.join("pirate.jl")).expect("the file loads");
    let prediction = Prediction::of(&session).expect("the instances are exported");

    let mut julia = Command::new(Image::julia_program());
    julia.args(["--startup-file=no", "--compile=min", "-O0"]);
    let output =
        julia.args(["precompiled_oracle.jl", "pirate.jl"].map(|file| folder.join(file))).output().expect("Julia runs");
    let logged: BTreeSet<_> = String::from_utf8_lossy(&output.stdout).lines().map(without_digits).collect();
    let instances = prediction.culprits.iter().flat_map(|culprit| &culprit.calls).flat_map(|call| &call.instances);
    let direct = instances.filter(|instance| instance.depth == 0);
    let predicted: BTreeSet<_> = direct.map(|instance| without_digits(&instance.signature)).collect();

    let missed: Vec<_> = logged.difference(&predicted).collect();
    assert!(logged.len() > 50, "{}", String::from_utf8_lossy(&output.stderr));
    assert!(missed.len() * 20 <= logged.len(), "of {}, missed {missed:#?}", logged.len());
    assert!(prediction.culprits.is_sorted_by_key(|culprit| std::cmp::Reverse(culprit.invalidated)));
    let is_innocent = |name| prediction.culprits.iter().all(|culprit| !culprit.method.starts_with(name));
    assert!(is_innocent("harmless") && is_innocent("show"));
}

#[test]
fn methods_of_new_functions_invalidate_nothing() {
    let mut session = Session::open(&Options::default()).expect("the image loads");
    session.load_text("own.jl", "struct Disk end\narea(::Any) = 1").expect("the text loads");
    assert_eq!(Prediction::of(&session).expect("the instances are exported").summary.invalidated, 0);
}
