package keeper

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Job is a Job Object. Windows kills its processes when the last handle to it
// closes, which does a keeper's work without a further process.
type Job windows.Handle

// StartInJob starts cmd suspended, so that it is in the job before it can start anything.
func StartInJob(cmd *exec.Cmd) (Job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	job := Job(handle)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
		err = cmd.Start()
	}
	if err == nil {
		if err = job.admit(cmd.Process.Pid); err != nil {
			_, _ = cmd.Process.Kill(), cmd.Wait()
		}
	}
	if err != nil {
		job.Close()
		return 0, err
	}
	return job, nil
}

// os/exec closes the handle of the first thread, so the process is resumed as a whole.
var resumeProcess = windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")

func (j Job) admit(pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(windows.Handle(j), process); err != nil {
		return err
	}
	if status, _, _ := resumeProcess.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// Empty reports whether every process of the job has ended.
func (j Job) Empty() bool {
	var accounting struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		times                                 [4]int64
		pageFaults, total, active, terminated uint32
	}
	err := windows.QueryInformationJobObject(windows.Handle(j), windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err != nil || accounting.active == 0
}

// Kill ends every process of the job with this exit code.
func (j Job) Kill(code int) { _ = windows.TerminateJobObject(windows.Handle(j), uint32(code)) }

// Close kills what remains and frees the job.
func (j Job) Close() { _ = windows.CloseHandle(windows.Handle(j)) }

func serve() int { return fail(exitUsage, PoolArgument+" is not used on Windows") }

func wrap(args []string) int {
	stdin, ended, err := relayStdin()
	if err != nil {
		return fail(exitCannotStart, "cannot start "+args[0]+": "+err.Error())
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, os.Stdout, os.Stderr
	job, err := StartInJob(cmd) // closed, and so killed, when this process exits
	if err = errors.Join(err, stdin.Close()); err != nil {
		return fail(exitCannotStart, "cannot start "+args[0]+": "+err.Error())
	}
	go func() {
		<-ended
		time.Sleep(wrapGrace)
		job.Kill(1)
	}()
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}
