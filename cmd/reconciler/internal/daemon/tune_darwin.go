package daemon

func relaxTimers() {}

func releaseBinary() {}
