package clhost

// This file is the child's side: it builds and runs a launch.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/trefoil-cl/trefoil/internal/capture"
	"github.com/trefoil-cl/trefoil/internal/cl"
)

// server has loaded one library, or none yet.
type server struct{ devices []*openDevice }

func (s *server) handle(r *request, announce func(string)) *reply {
	var stage string
	answer, err := s.serve(r, func(next string) {
		stage = next
		announce(next)
	})
	if err == nil {
		return answer
	}
	refusal := &Refusal{Stage: stage, Reason: err.Error()}
	if cause, ok := errors.AsType[*Refusal](err); ok {
		refusal.Stage, refusal.Code, refusal.Log = cmp.Or(cause.Stage, stage), cause.Code, cause.Log
	}
	return &reply{Refusal: refusal}
}

func (s *server) serve(r *request, begin func(string)) (answer *reply, err error) {
	begin(Loading)
	if s.devices == nil {
		if s.devices, err = openLibrary(r.Library); err != nil {
			return nil, err
		}
	}
	answer = &reply{}
	if r.Launch == nil {
		for _, d := range s.devices {
			answer.Devices = append(answer.Devices, d.Device)
		}
		return answer, nil
	}
	if r.Device >= len(s.devices) {
		return nil, errors.New("the device has gone")
	}
	h := &host{openDevice: s.devices[r.Device]}
	if err := h.start(); err != nil {
		return nil, err
	}
	defer h.close()
	answer.Result, err = h.run(r.Launch, r.Units, begin)
	return answer, err
}

func (h *host) run(l *capture.Launch, units []unit, begin func(string)) (result Result, err error) {
	begin(Building)
	program, err := h.build(units)
	if err != nil {
		return result, err
	}
	begin(Preparing)
	if err := h.restore(program, l.Variables); err != nil {
		return result, err
	}
	if err := h.newKernel(program, l.Kernel); err != nil {
		return result, err
	}
	placed, err := capture.NewPlaced(l, h)
	if err == nil {
		err = placed.SetArgs()
	}
	if err != nil {
		return result, err
	}
	if svm := placed.SVM(); len(svm) > 0 {
		if err := h.call("clSetKernelExecInfo", h.kernel, cl.KernelExecInfoSVMPtrs, 8*len(svm), svm); err != nil {
			return result, err
		}
	}
	begin(Running)
	if result.Printed, err = catchOutput(func() error { return h.launch(l.Offset, l.Global, l.Local) }); err != nil {
		return result, err
	}
	if h.Version >= 210 && l.Local != nil {
		size := new(uint64) // stays 0 without sub-groups
		_ = h.call("clGetKernelSubGroupInfo", h.kernel, h.id, cl.KernelMaxSubGroupSizeForNDRange, 8*len(l.Local), l.Local, 8, size, nil)
		result.SubGroupSize = int(*size)
	}
	if result.Contents, err = placed.Contents(); err != nil {
		return result, &Refusal{Stage: Finishing, Reason: err.Error()}
	}
	return result, nil
}

func (h *host) newKernel(program handle, name string) (err error) {
	h.kernel, err = h.own("clReleaseKernel")(h.create("clCreateKernel", program, name))
	return err
}

func (h *host) launch(offset, global, local []uint64) error {
	if err := h.call("clEnqueueNDRangeKernel", h.queue, h.kernel, len(global), offset, global, local, 0, nil, nil); err != nil {
		return err
	}
	if err := h.call("clFinish", h.queue); err != nil {
		return &Refusal{Stage: Finishing, Reason: err.Error()}
	}
	return nil
}

func (h *host) restore(program handle, variables []capture.Variable) error {
	for i, v := range variables {
		if len(v.Data) == 0 {
			continue
		}
		from, err := h.NewBuffer(capture.Memory{Data: v.Data}, capture.ReadOnly)
		if err == nil {
			err = h.newKernel(program, restoringKernel(i))
		}
		if err == nil {
			err = h.SetMemory(0, from)
		}
		if err == nil {
			err = h.launch(nil, []uint64{uint64(len(v.Data))}, nil)
		}
		if err != nil {
			return fmt.Errorf("variable '%s': %w", v.Name, err)
		}
	}
	return nil
}

func (h *host) build(units []unit) (handle, error) {
	var objects []handle
	devices := []handle{h.id}
	for _, u := range units {
		program, err := h.newProgram(&u)
		if err != nil {
			return 0, err
		}
		if len(units) == 1 {
			return program, h.withLog(program, h.call("clBuildProgram", program, 1, devices, u.Options, nil, nil))
		}
		if err := h.call("clCompileProgram", program, 1, devices, u.Options, 0, nil, nil, nil, nil); err != nil {
			return 0, h.withLog(program, err)
		}
		objects = append(objects, program)
	}
	program, err := h.own("clReleaseProgram")(h.create("clLinkProgram", h.context, 1, devices, "", len(objects), objects, nil, nil))
	return program, h.withLog(program, err)
}

func (h *host) newProgram(u *unit) (handle, error) {
	own := h.own("clReleaseProgram")
	if u.IL == nil {
		text := append([]byte(u.Text), 0)
		return own(h.create("clCreateProgramWithSource", h.context, 1, []*byte{&text[0]}, []uint64{uint64(len(u.Text))}))
	}
	program, err := own(h.create("clCreateProgramWithIL", h.context, u.IL, len(u.IL)))
	if len(u.Constants) > 0 && h.Version < 220 {
		return 0, errors.New("it has no specialisation constants")
	}
	for id, value := range u.Constants {
		if err == nil {
			err = h.call("clSetProgramSpecializationConstant", program, id, len(value), value)
		}
	}
	return program, err
}

func (h *host) withLog(program handle, err error) error {
	if refusal, ok := errors.AsType[*Refusal](err); ok && program != 0 {
		refusal.Log = h.text("clGetProgramBuildInfo", program, h.id, cl.ProgramBuildLog)
	}
	return err
}

// own returns a function that passes on what create returns, and has close release it.
func (h *host) own(release string) func(handle, error) (handle, error) {
	return func(made handle, err error) (handle, error) {
		if made != 0 {
			h.cleanup = append(h.cleanup, func() { _ = h.call(release, made) }) // the launch is over either way
		}
		return made, err
	}
}

func (h *host) close() {
	for _, free := range slices.Backward(h.cleanup) {
		free()
	}
}
