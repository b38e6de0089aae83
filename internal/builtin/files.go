package builtin

// This file lists the library's files. As strings they are read in place, where an embed.FS would
// copy them all during a process's first build.

import _ "embed" // for the directives

var (
	//go:embed lib/async.cl
	asyncText string
	//go:embed lib/atomic.cl
	atomicText string
	//go:embed lib/common.cl
	commonText string
	//go:embed lib/geometric.cl
	geometricText string
	//go:embed lib/gpu.cl
	gpuText string
	//go:embed lib/image.cl
	imageText string
	//go:embed lib/image_pixel.cl
	imagePixelText string
	//go:embed lib/image_sample.cl
	imageSampleText string
	//go:embed lib/integer.cl
	integerText string
	//go:embed lib/math_arc.cl
	mathArcText string
	//go:embed lib/math_common.cl
	mathCommonText string
	//go:embed lib/math_exact.cl
	mathExactText string
	//go:embed lib/math_exp.cl
	mathExpText string
	//go:embed lib/math_generated.cl
	mathGeneratedText string
	//go:embed lib/math_log.cl
	mathLogText string
	//go:embed lib/math_native.cl
	mathNativeText string
	//go:embed lib/math_pow.cl
	mathPowText string
	//go:embed lib/math_special.cl
	mathSpecialText string
	//go:embed lib/math_trig.cl
	mathTrigText string
	//go:embed lib/sub_group.cl
	subGroupText string
	//go:embed lib/work_group.cl
	workGroupText string
	//go:embed lib/work_item.cl
	workItemText string
)

func libraryFiles() []string {
	return []string{
		asyncText, atomicText, commonText, geometricText, imageText, imagePixelText, imageSampleText,
		integerText, mathArcText, mathCommonText, mathExactText, mathExpText, mathGeneratedText,
		mathLogText, mathNativeText, mathPowText, mathSpecialText, mathTrigText, subGroupText,
		workGroupText, workItemText,
	}
}
