//! The parser's throughput on the Julia files that ship with Julia.

use std::time::Instant;

use julienne::image::Image;
use julienne::types::sym;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    Image::load(&Default::default()).expect("Julia's image");
    let paths = julienne::load::julia_files(Image::julia_sources());
    let texts: Vec<String> = paths.iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    let megabytes = texts.iter().map(String::len).sum::<usize>() as f64 / 1e6;
    let rounds = (0..5).map(|_| {
        let start = Instant::now();
        texts.iter().for_each(|text| drop(std::hint::black_box(julienne::syntax::parse_file(text, sym!("file")))));
        start.elapsed().as_secs_f64()
    });
    println!("{} files, {megabytes:.1} MB: {:.0} MB/s", texts.len(), megabytes / rounds.fold(f64::MAX, f64::min));
}
