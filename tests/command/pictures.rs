//! What `amdopt draw` paints with the kinds of texture that piglit's format cannot make.

use super::*;

/// The red of the first pixel of a picture of `size`. The texture is a column of texels, each `side` times.
fn red(chip: &str, source: &str, reds: &[u8], side: usize, flags: &str) -> u8 {
    let folder = tempfile::tempdir().unwrap();
    let file = std::fs::File::create(folder.path().join("in.png")).unwrap();
    let texels = Vec::from_iter(reds.iter().flat_map(|&red| vec![red; side]));
    png::Encoder::new(file, side as u32, reds.len() as u32).write_header().unwrap().write_image_data(&texels).unwrap();
    let text = format!("#version 450\nlayout(location = 0) out vec4 color;\n{source}");
    std::fs::write(folder.path().join("s.frag"), text).unwrap();
    let command = format!("draw -mcpu={chip} s.frag --size=1x1 --texture image=in.png -o out.png {flags}");
    let done = amdopt(folder.path(), command.trim_end()).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    let picture = std::io::Cursor::new(std::fs::read(folder.path().join("out.png")).unwrap());
    let mut pixel = [0; 4];
    png::Decoder::new(picture).read_info().unwrap().next_frame(&mut pixel).unwrap();
    pixel[0]
}

#[test]
#[ignore = "needs glslang"]
fn cube_arrays_samples_and_separate_samplers() {
    let steps = Vec::from_iter((0..12).map(|step| 10 * step));
    for chip in ["cypress", "cayman"] {
        let cubes = "uniform samplerCubeArray image; uniform vec4 at; void main() { color = texture(image, at); }";
        assert_eq!(red(chip, cubes, &steps, 1, "--uniform at=0,-1,0,1"), 90);
        assert_eq!(red(chip, cubes, &steps, 1, "--uniform at=0,0,1,0"), 40);
        let samples =
            "uniform sampler2DMS image; uniform int n; void main() { color = texelFetch(image, ivec2(0), n); }";
        assert_eq!(red(chip, samples, &steps[..4], 1, "--uniform n=2"), 20);
        let apart = "layout(binding = 0) uniform texture2D image; layout(binding = 1) uniform sampler a; layout(binding = 2) uniform sampler b;
            void main() { color = texture(sampler2D(image, a), vec2(0.625)) - texture(sampler2D(image, b), vec2(0.625)); }";
        assert_eq!(red(chip, apart, &[200, 0], 2, "--sampler a=nearest"), 50);
    }
}
