//! Draws triangles. Edges are tested in homogeneous coordinates (Olano and Greer), so nothing has to be clipped.

use super::Program;
use crate::abi::shader::{export, locations, rank};
use crate::ir::{Variable, input_at};
use crate::sim::{Conditions, Exported, Pixel, Vector};

const ORIGIN: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
/// How many pixels are shaded at a time.
const BATCH: usize = 1 << 14;

/// Its first row is the lowest.
pub struct Frame {
    pub size: [u32; 2],
    pub colors: Vec<[u8; 4]>,
    pub depths: Vec<f32>,
}

#[derive(Clone, Copy)]
pub struct State {
    /// Only a nearer pixel passes.
    pub tests_depth: bool,
    /// The clip distances that count, a bit each.
    pub clips: u8,
    pub conditions: Conditions,
}

pub struct Mesh<'m> {
    pub triangles: Vec<[u32; 3]>,
    /// Where a vertex is if there is no vertex shader.
    pub position: &'m dyn Fn(u32) -> [f32; 4],
    /// Takes a vertex, an input, and which of the input's locations is meant.
    pub attribute: &'m dyn Fn(u32, &Variable, u32) -> Vector,
}

impl Mesh<'_> {
    /// The triangles of a strip of four vertices.
    pub const RECTANGLE: [[u32; 3]; 2] = [[0, 1, 2], [2, 1, 3]];
}

struct Triangle {
    /// For each vertex, the function of the window's x and y that is its weight over w.
    edges: [[f64; 3]; 3],
    corners: [[f64; 4]; 3],
    is_front: bool,
}

impl Triangle {
    fn new(positions: [[f32; 4]; 3], size: [u32; 2]) -> Option<Triangle> {
        let [width, height] = size.map(f64::from);
        let corners = positions
            .map(|position| position.map(f64::from))
            .map(|[x, y, z, w]| [(x + w) * width / 2.0, (y + w) * height / 2.0, (z + w) / 2.0, w]);
        let edges = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| {
            let ([ax, ay, _, aw], [bx, by, _, bw]) = (corners[a], corners[b]);
            [ay * bw - aw * by, aw * bx - ax * bw, ax * by - ay * bx]
        });
        let area = edges[0][0] * corners[0][0] + edges[0][1] * corners[0][1] + edges[0][2] * corners[0][3];
        area.is_normal().then(|| Triangle {
            edges: edges.map(|edge| edge.map(|term| term * area.signum())),
            corners,
            is_front: area > 0.0,
        })
    }

    /// The even coordinates on an axis at which a quad may be covered.
    fn span(&self, axis: usize, size: u32) -> impl Iterator<Item = u32> + Clone + use<> {
        let is_bounded = self.corners.iter().all(|corner| corner[3] > 0.0);
        let at = self.corners.map(|corner| corner[axis] / corner[3]);
        let (low, high) =
            (at.into_iter().fold(f64::MAX, f64::min) as u32, at.into_iter().fold(0.0, f64::max).ceil() as u32);
        if is_bounded { low & !1..high.min(size) } else { 0..size }.step_by(2)
    }

    /// A pixel's inputs, and whether it is inside. An edge that two triangles share belongs to one of them.
    fn pixel(&self, [x, y]: [u32; 2]) -> (Pixel, bool) {
        let [x, y] = [x, y].map(|at| f64::from(at) + 0.5);
        let shares = self.edges.map(|[a, b, c]| a * x + b * y + c);
        let is_inside = shares.iter().zip(self.edges).all(|(&share, [a, b, _])| (share, a, b) > (0.0, 0.0, 0.0));
        let weighted = |part: usize| (0..3).map(|vertex| shares[vertex] * self.corners[vertex][part]).sum::<f64>();
        let (sum, scale) = (shares.iter().sum::<f64>(), weighted(3));
        let position = [x, y, weighted(2) / scale, scale / sum].map(|part| part as f32);
        let weights = [
            [1, 2].map(|vertex| shares[vertex] / sum),
            [1, 2].map(|vertex| shares[vertex] * self.corners[vertex][3] / scale),
        ];
        (
            Pixel { position, weights: weights.map(|pair| pair.map(|weight| weight as f32)) },
            is_inside && (0.0..=1.0).contains(&position[2]),
        )
    }
}

fn floats(vector: Option<Vector>) -> [f32; 4] {
    vector.map_or(ORIGIN, |vector| vector.map(f32::from_bits))
}

impl Frame {
    /// Transparent black, and as far as can be.
    pub fn new(size: [u32; 2]) -> Frame {
        let count = (size[0] * size[1]) as usize;
        Frame { size, colors: vec![[0; 4]; count], depths: vec![1.0; count] }
    }

    pub fn quantize(color: [f32; 4]) -> [u8; 4] {
        color.map(|channel| (channel * 255.0).round() as u8)
    }

    pub fn draw(&mut self, program: &Program, mesh: &Mesh, state: State) -> Result<(), String> {
        let count = mesh.triangles.as_flattened().iter().max().map_or(0, |last| last + 1);
        let attribute = |stage: &super::Stage, vertex: u32, location: u32| {
            input_at(&stage.interface, location)
                .map_or(ORIGIN.map(f32::to_bits), |(input, within)| (mesh.attribute)(vertex, input, within))
        };
        let vertices = match &program.vertex {
            Some(stage) => stage.shader.run_vertices(
                &stage.bindings,
                0..count,
                &|vertex, location| attribute(stage, vertex, location),
                state.conditions,
            )?,
            None => vec![Exported::default(); count as usize],
        };
        let linkage = program.fragment.shader.linkage;
        for &ids in &mesh.triangles {
            let position = |id: u32| {
                vertices[id as usize]
                    .get(export::POSITION, export::VERTEX_POSITION)
                    .map_or_else(|| (mesh.position)(id), |at| at.map(f32::from_bits))
            };
            let Some(triangle) = Triangle::new(ids.map(position), self.size) else { continue };
            let varying = |location: u32, id: u32| {
                let Some(stage) = program.vertex.as_ref().filter(|_| linkage.sprite >> location & 1 == 0) else {
                    return attribute(&program.fragment, id, location);
                };
                let outputs = stage.shader.linkage.outputs;
                let source = program
                    .source_of(stage, location, triangle.is_front)
                    .filter(|source| locations(outputs).any(|other| other == *source));
                floats(
                    source
                        .and_then(|source| vertices[id as usize].get(export::PARAMETER, rank(outputs, source) as u16)),
                )
                .map(f32::to_bits)
            };
            // A flat input comes from the last vertex.
            let corners = |location: u32| {
                if linkage.flat >> location & 1 != 0 { [ids[2]; 3] } else { ids }.map(|id| varying(location, id))
            };
            let distance = |plane: u16| {
                ids.map(|id| {
                    floats(vertices[id as usize].get(export::POSITION, export::FIRST_CLIP + plane / 4))
                        [usize::from(plane % 4)]
                })
            };
            let distances = Vec::from_iter((0..8).filter(|plane| state.clips >> plane & 1 != 0).map(distance));
            self.fill(program, &triangle, &Vec::from_iter(locations(linkage.inputs).map(corners)), &distances, state)?;
        }
        Ok(())
    }

    fn fill(
        &mut self,
        program: &Program,
        triangle: &Triangle,
        corners: &[[Vector; 3]],
        distances: &[[f32; 3]],
        state: State,
    ) -> Result<(), String> {
        let ([width, height], stage) = (self.size, &program.fragment);
        let cover = |[x, y]: [u32; 2]| {
            let (mut pixel, is_inside) = triangle.pixel([x, y]);
            let [i, j] = pixel.weights[0];
            let is_kept = distances.iter().all(|[a, b, c]| a + i * (b - a) + j * (c - a) >= 0.0);
            pixel.position[1] =
                if stage.counts_rows_down { height as f32 - pixel.position[1] } else { pixel.position[1] };
            (pixel, (is_inside && is_kept && x < width && y < height).then_some((y * width + x) as usize))
        };
        let quads = triangle.span(1, height).flat_map(|y| {
            triangle.span(0, width).map(move |x| [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]].map(cover))
        });
        let mut covered = quads.filter(|quad| quad.iter().any(|(_, place)| place.is_some())).flatten().peekable();
        while covered.peek().is_some() {
            let (pixels, places): (Vec<Pixel>, Vec<Option<usize>>) = covered.by_ref().take(BATCH).unzip();
            let shaded =
                stage.shader.run_pixels(&stage.bindings, corners, triangle.is_front, &pixels, state.conditions)?;
            for ((pixel, place), exported) in pixels.iter().zip(places).zip(shaded) {
                let depth = exported
                    .get(export::PIXEL, export::DEPTH)
                    .map_or(pixel.position[2], |[z, ..]| f32::from_bits(z).clamp(0.0, 1.0));
                if let Some(place) =
                    place.filter(|&place| !exported.is_killed && (!state.tests_depth || depth < self.depths[place]))
                {
                    self.colors[place] = Frame::quantize(floats(exported.get(export::PIXEL, 0)));
                    self.depths[place] = if state.tests_depth { depth } else { self.depths[place] };
                }
            }
        }
        Ok(())
    }
}
