//! The fixes for bank conflicts: each is put into the source, which is then compiled again.

use serde_json::Value;

use crate::support::{Folder, fixture, run};
use crate::vendor;

fn conflicts(line: &Value) -> Vec<Value> {
    let findings = line["findings"].as_array().unwrap().iter();
    findings
        .filter(|it| it["kind"] == "shared-bank-conflict")
        .cloned()
        .collect()
}

#[test]
fn a_transposed_tile_gets_the_usual_padding_and_swizzle() {
    let cubin = fixture("costs.sm_86.cubin");
    let args = [
        "check",
        "--json",
        cubin.to_str().unwrap(),
        "-k",
        "transpose",
        "--block-size",
        "32,32",
    ];
    let fix = &conflicts(&run(args).passed().json()[0])[0]["fix"];
    assert_eq!(fix["padding"]["index"], "i + i / 32");
    assert_eq!(fix["padding"]["extra_bytes"], 128);
    assert_eq!(fix["swizzle"]["cute"], "cute::Swizzle<5,0,5>");
}

/// The conflicts of a kernel for 256 threads, in which `at` places each element of the array.
fn conflicts_with(index: &str, body: &str) -> Vec<Value> {
    let folder = Folder::new();
    let source = format!(
        "__device__ unsigned at(unsigned i) {{ return {index}; }}
__global__ void k(float *p) {{
    const unsigned t = threadIdx.x, lane = t % 32, warp = t / 32;
    {body}
}}"
    );
    let path = folder.write("k.cu", source);
    let args = [
        "check",
        "--json",
        "--arch",
        "sm_86",
        "--block-size",
        "256",
        &path,
    ];
    conflicts(&vendor::run(13, &args).passed().json()[0])
}

fn transposed(element: &str, row: u32) -> String {
    format!(
        "__shared__ {element} a[4096];
    for (unsigned i = 0; i < {row} * 32; i += 256) a[at(i + t)] = p[i + t];
    __syncthreads();
    p[t] = a[at(lane * {row} + warp)];"
    )
}

fn matrices(row: u32) -> String {
    format!(
        r#"__shared__ __align__(128) short a[16384];
    for (unsigned i = 0; i < {row} * 16; i += 256) *(float4 *)&a[at(8 * (i + t))] = ((float4 *)p)[i + t];
    __syncthreads();
    for (unsigned k = 0; k < {row}; k += 16) {{
        unsigned r[4], from = __cvta_generic_to_shared(&a[at((warp * 16 + lane % 16) * {row} + k + lane / 16 * 8)]);
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {{%0, %1, %2, %3}}, [%4];"
            : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(from));
        p[k * 256 + t] = r[0] + r[1] + r[2] + r[3];
    }}"#
    )
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn each_proved_fix_removes_the_conflict_from_the_compiled_code() {
    for (body, usual_swizzle) in [
        (transposed("float", 32), "cute::Swizzle<5,0,5>"),
        (transposed("double", 64), "cute::Swizzle<4,0,6>"),
        (matrices(32), "cute::Swizzle<2,3,3>"),
        (matrices(64), "cute::Swizzle<3,3,3>"),
    ] {
        let fix = &conflicts_with("i", &body)[0]["fix"];
        assert_eq!(fix["swizzle"]["cute"], usual_swizzle, "{fix}");
        for kind in ["swizzle", "padding"] {
            // Rows of 32 halves are stored two at a time, which a padding would make conflict.
            let Some(index) = fix[kind]["index"].as_str() else {
                assert_eq!(usual_swizzle, "cute::Swizzle<2,3,3>");
                continue;
            };
            assert_eq!(conflicts_with(index, &body), Vec::<Value>::new(), "{index}");
        }
    }
}

#[test]
#[ignore = "needs the CUDA tools of scripts/install-tools.sh"]
fn no_fix_is_given_where_loaded_data_picks_an_element() {
    let body = transposed("float", 32) + "\n    p[t + 256] = a[((int *)p)[t + 512]];";
    let conflict = &conflicts_with("i", &body)[0];
    assert!(conflict.get("fix").is_none());
    assert!(
        conflict["message"]
            .as_str()
            .unwrap()
            .contains("No fix is proved")
    );
}
