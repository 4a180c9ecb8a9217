//! PNG files, as textures and as results.

use super::Frame;
use crate::sim::texture::{Filter, Image, Texture, Wrap};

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
        "Cube" if height != 6 * width => {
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
    let mut texture = Texture { is_cube, magnify: filter, minify: filter, ..Texture::new(axes, image) };
    if !target.contains("Rect") && !target.contains("Shadow") {
        (texture.wrap, texture.between_levels) = ([Wrap::Repeat; 3], Some(filter));
        texture.generate_mipmaps();
    }
    Ok(texture)
}

pub fn encode(frame: &Frame) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, frame.size[0], frame.size[1]);
    encoder.set_color(png::ColorType::Rgba);
    let rows = Vec::from_iter(frame.colors.chunks(frame.size[0] as usize).rev().flatten().flatten().copied());
    encoder.write_header()?.write_image_data(&rows)?;
    Ok(bytes)
}
