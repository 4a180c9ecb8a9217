//! PNG files, as textures and as results.

use super::Frame;
use crate::sim::texture::{Filter, Image, Sampler, Texture};

/// The longest side of a picture.
pub const MAX_SIDE: u32 = 8192;

/// Its first row is the top one.
fn decode(bytes: &[u8]) -> Result<Image, png::DecodingError> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8() | png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    let size = reader
        .output_buffer_size()
        .filter(|_| width.max(height) <= MAX_SIDE)
        .ok_or(png::DecodingError::LimitsExceeded)?;
    let mut samples = vec![0; size];
    let channels = reader.next_frame(&mut samples)?.color_type.samples();
    let picks = if channels == 2 { [0, 0, 0, 1] } else { [0, 1, 2, 3] };
    let texels = samples.chunks(channels).map(|pixel| picks.map(|pick| f32::from(pixel[pick]) / 255.0)).collect();
    Ok(Image { size: [width, height, 1], texels })
}

/// A texture for a sampler with the target `target`. Coordinates from 0 to 1 draw a flat picture upright.
pub fn read_texture(bytes: &[u8], target: &str, filter: Filter) -> Result<Texture, String> {
    let picture =
        decode(bytes).map_err(|error| format!("this is no PNG of up to {MAX_SIDE} pixels a side: {error}"))?;
    let [width, height, _] = picture.size;
    let (axes, size) = match target.trim_end_matches("Shadow") {
        "1D" | "1DArray" => (1, [width, 1, height]),
        "2D" | "2DRect" => (2, [width, height, 1]),
        kind if kind == "Cube" && height != 6 * width || kind == "CubeArray" && !height.is_multiple_of(6 * width) => {
            return Err("a cube is six squares below each other: +X, -X, +Y, -Y, +Z, -Z".to_owned());
        }
        _ if !height.is_multiple_of(width) => return Err("slices and layers are squares below each other".to_owned()),
        kind => (if kind == "3D" { 3 } else { 2 }, [width, width, height / width]),
    };
    // OpenGL's faces have their top row first.
    let is_cube = target.starts_with("Cube");
    let image = Image::from_fn(size, |[x, y, z]| {
        picture.texel([x, z * size[1] + if is_cube { y } else { size[1] - 1 - y }, 0])
    });
    let mut texture = Texture { is_cube, ..Texture::new(axes, image) };
    if target.contains("MS") {
        return samples_of(&texture.levels[0], target);
    }
    texture.sampler = Sampler { magnify: filter, minify: filter, ..Sampler::PLAIN };
    if !target.contains("Rect") && !target.contains("Shadow") {
        texture.sampler = Sampler::filtering(filter);
        texture.generate_mipmaps();
    }
    Ok(texture)
}

/// Each slice is a sample. An array has four of them for each layer.
fn samples_of(slices: &Image, target: &str) -> Result<Texture, String> {
    let [width, height, count] = slices.size;
    let samples = if target.ends_with("Array") { 4 } else { count };
    if !count.is_multiple_of(samples) {
        return Err("each layer is four squares below each other, one for each sample".to_owned());
    }
    let sample = |index: u32| {
        Image::from_fn([width, height, count / samples], |[x, y, layer]| slices.texel([x, y, layer * samples + index]))
    };
    Ok(Texture { levels: (0..samples).map(sample).collect(), is_multisampled: true, ..Texture::new(2, sample(0)) })
}

pub fn encode(frame: &Frame) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, frame.size[0], frame.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    let rows = Vec::from_iter(frame.colors.chunks(frame.size[0] as usize).rev().flatten().flatten().copied());
    encoder.write_header()?.write_image_data(&rows)?;
    Ok(bytes)
}
