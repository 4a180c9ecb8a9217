//! The texture unit, as OpenGL specifies it.

pub type Color = [f32; 4];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    ClampToEdge,
}

/// One level. Its layers, or a cube's faces, are its slices.
#[derive(Clone)]
pub struct Image {
    pub size: [u32; 3],
    pub texels: Vec<Color>,
}

#[derive(Clone)]
pub struct Texture {
    /// How many coordinates are filtered. After them, z picks a slice.
    pub axes: usize,
    pub is_cube: bool,
    pub levels: Vec<Image>,
    /// Its levels are the samples of its pixels.
    pub is_multisampled: bool,
    pub holds_integers: bool,
    /// That of its own unit.
    pub sampler: Sampler,
}

#[derive(Clone, Copy)]
pub struct Sampler {
    pub magnify: Filter,
    pub minify: Filter,
    pub between_levels: Option<Filter>,
    pub wrap: [Wrap; 3],
    /// A comparison passes if this has bit 0, 1 or 2, as the reference is less than, equal to or above the texel.
    pub passes: u8,
}

impl Sampler {
    /// The nearest texel of the first level, clamped edges and the comparison "less or equal".
    pub const PLAIN: Sampler = Sampler {
        magnify: Filter::Nearest,
        minify: Filter::Nearest,
        between_levels: None,
        wrap: [Wrap::ClampToEdge; 3],
        passes: 0b011,
    };

    /// Within and between levels, on a texture that repeats.
    pub fn filtering(filter: Filter) -> Sampler {
        Sampler {
            magnify: filter,
            minify: filter,
            between_levels: Some(filter),
            wrap: [Wrap::Repeat; 3],
            ..Sampler::PLAIN
        }
    }
}

/// One pixel's sample.
pub struct Request {
    pub at: [f32; 3],
    /// The coordinates that count texels, a bit each.
    pub unnormalized: u32,
    pub offsets: [f32; 3],
    pub reference: Option<f32>,
    pub sampler: Sampler,
}

impl Image {
    pub fn from_fn(size: [u32; 3], texel: impl Fn([u32; 3]) -> Color) -> Image {
        Image { size, texels: super::launch::points(size).map(texel).collect() }
    }

    pub fn texel(&self, [x, y, z]: [u32; 3]) -> Color {
        self.texels[((z * self.size[1] + y) * self.size[0] + x) as usize]
    }
}

fn mix(a: Color, b: Color, share: f32) -> Color {
    std::array::from_fn(|channel| a[channel] + (b[channel] - a[channel]) * share)
}

impl Texture {
    /// With one level.
    pub fn new(axes: usize, image: Image) -> Texture {
        Texture {
            axes,
            is_cube: false,
            levels: vec![image],
            is_multisampled: false,
            holds_integers: false,
            sampler: Sampler::PLAIN,
        }
    }

    /// Each level is the one before it, filtered down.
    pub fn generate_mipmaps(&mut self) {
        while let Some(last) = self.levels.last().filter(|last| last.size[..self.axes].iter().any(|&size| size > 1)) {
            let size =
                [0, 1, 2].map(|axis| if axis < self.axes { (last.size[axis] / 2).max(1) } else { last.size[axis] });
            let source = Texture::new(self.axes, last.clone());
            let next = Image::from_fn(size, |at| {
                let centre =
                    |axis: usize| (at[axis] as f32 + 0.5) / if axis < self.axes { size[axis] as f32 } else { 1.0 };
                let request = Request {
                    at: [0, 1, 2].map(centre),
                    unnormalized: 0,
                    offsets: [0.0; 3],
                    reference: None,
                    sampler: Sampler::PLAIN,
                };
                source.sample_level(&request, 0, Filter::Linear)
            });
            self.levels.push(next);
        }
    }

    /// Makes it a texture of integers from 0 to 255, which cannot be filtered.
    pub fn hold_bytes(&mut self) {
        let (magnify, minify, between_levels) =
            (Filter::Nearest, Filter::Nearest, self.sampler.between_levels.and(Some(Filter::Nearest)));
        (self.sampler, self.holds_integers) = (Sampler { magnify, minify, between_levels, ..self.sampler }, true);
        let channels = self.levels.iter_mut().flat_map(|image| image.texels.as_flattened_mut());
        channels.for_each(|channel| *channel = f32::from_bits((*channel * 255.0).round() as u32));
    }

    /// The level of detail for two gradients of the coordinates.
    pub fn level_for(&self, gradients: [[f32; 3]; 2], unnormalized: u32) -> f32 {
        let scale = |axis: usize| if unnormalized >> axis & 1 != 0 { 1.0 } else { self.levels[0].size[axis] as f32 };
        let [across, up] =
            gradients.map(|gradient| (0..self.axes).map(|axis| (gradient[axis] * scale(axis)).powi(2)).sum::<f32>());
        libm::log2f(across.max(up)) / 2.0
    }

    pub fn sample(&self, request: &Request, level: f32) -> Color {
        let clamped = level.min((self.levels.len() - 1) as f32);
        let at = |index: f32| self.sample_level(request, index as usize, request.sampler.minify);
        match request.sampler.between_levels {
            _ if level <= 0.0 || level.is_nan() => self.sample_level(request, 0, request.sampler.magnify),
            None => at(0.0),
            Some(Filter::Nearest) => at((clamped - 0.5).ceil()),
            Some(Filter::Linear) => mix(at(clamped.floor()), at(clamped.ceil()), clamped.fract()),
        }
    }

    /// The four texels of the first level that a linear filter would blend, in GLSL's order. The chip places those of
    /// integers as for the nearest texel.
    pub fn gather(&self, request: &Request) -> [Color; 4] {
        let [x, y, z] = self.in_texels(request, &self.levels[0]);
        let back = if self.holds_integers && !self.is_cube { 0.0 } else { 0.5 };
        let texel = |[right, up]: [f32; 2]| [(x - back).floor() + right, (y - back).floor() + up, z];
        [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]
            .map(|corner| self.filter(&self.levels[0], texel(corner), 0, request))
    }

    fn in_texels(&self, request: &Request, image: &Image) -> [f32; 3] {
        [0, 1, 2].map(|axis| match request.at[axis] {
            // A cube's faces are 8 layers from the next cube's, and run from 1 to 2.
            layer if self.is_cube && axis == 2 => {
                layer % 8.0 + 6.0 * (layer / 8.0).floor().min((image.size[2] / 6) as f32 - 1.0)
            }
            at => {
                let is_whole = axis >= self.axes || request.unnormalized >> axis & 1 != 0;
                (at - f32::from(self.is_cube)) * if is_whole { 1.0 } else { image.size[axis] as f32 }
                    + request.offsets[axis]
            }
        })
    }

    fn sample_level(&self, request: &Request, level: usize, filter: Filter) -> Color {
        let image = &self.levels[level];
        self.filter(
            image,
            self.in_texels(request, image),
            if filter == Filter::Linear { self.axes } else { 0 },
            request,
        )
    }

    /// Interpolates along the first `axes`.
    fn filter(&self, image: &Image, mut at: [f32; 3], axes: usize, request: &Request) -> Color {
        if let Some(axis) = axes.checked_sub(1) {
            let (centre, below) = (at[axis] - 0.5, (at[axis] - 0.5).floor());
            let [low, high] = [below, below + 1.0].map(|position| {
                at[axis] = position;
                self.filter(image, at, axis, request)
            });
            return mix(low, high, centre - below);
        }
        let texel = image.texel([0, 1, 2].map(|axis| match (at[axis].floor() as i64, i64::from(image.size[axis])) {
            (index, size) if request.sampler.wrap[axis] == Wrap::Repeat && axis < self.axes && !self.is_cube => {
                index.rem_euclid(size) as u32
            }
            (index, size) => index.clamp(0, size - 1) as u32,
        }));
        let Some(reference) = request.reference else { return texel };
        let order = reference.clamp(0.0, 1.0).partial_cmp(&texel[0]);
        let result = order.map_or(0, |order| request.sampler.passes >> (order as i8 + 1) & 1).into();
        [result, result, result, 1.0]
    }

    /// Zeros outside the texture.
    pub fn fetch(&self, [x, y, z]: [u32; 3], level: u32) -> Color {
        let at = [x, if self.axes > 1 { y } else { 0 }, z];
        let image = self.levels.get(level as usize).filter(|image| (0..3).all(|axis| at[axis] < image.size[axis]));
        image.map_or([0.0; 4], |image| image.texel(at))
    }

    /// A level's size, with any layers after the filtered axes, and the number of levels.
    pub fn size(&self, level: u32) -> [u32; 4] {
        let [x, y, z] = self.levels.get(level as usize).map_or([0; 3], |image| image.size);
        [x, if self.axes == 1 { z } else { y }, z, self.levels.len() as u32]
    }
}

/// For each face of a cube: the directions of s, of t and of the face itself, as a sign and an axis.
const FACES: [[(f32, usize); 3]; 6] = [
    [(-1.0, 2), (-1.0, 1), (1.0, 0)],
    [(1.0, 2), (-1.0, 1), (-1.0, 0)],
    [(1.0, 0), (1.0, 2), (1.0, 1)],
    [(1.0, 0), (-1.0, 2), (-1.0, 1)],
    [(1.0, 0), (-1.0, 1), (1.0, 2)],
    [(-1.0, 0), (-1.0, 1), (-1.0, 2)],
];

/// A place on a cube, as seen on the plane of another face.
pub fn onto_face([s, t, from]: [f32; 3], to: f32) -> [f32; 3] {
    let mut direction = [0.0; 3];
    for ((sign, axis), length) in FACES[from as usize % 8 % 6].into_iter().zip([s - 1.5, t - 1.5, 0.5]) {
        direction[axis] = sign * length;
    }
    let [s, t, major] = FACES[to as usize % 8 % 6].map(|(sign, axis)| sign * direction[axis]);
    [s / (2.0 * major) + 1.5, t / (2.0 * major) + 1.5, to]
}
