fn main() {
    // The console's files are embedded by a macro, which cannot tell cargo about new ones.
    println!("cargo::rerun-if-changed=console/assets");
}
