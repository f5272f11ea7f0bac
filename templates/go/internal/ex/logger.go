package ex

import (
	"context"
	"log/slog"
	"slices"
)

const levelCritical = slog.LevelError + 4

var logLevels = map[Atom]slog.Level{
	"debug": slog.LevelDebug, "info": slog.LevelInfo, "notice": slog.LevelInfo,
	"warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError,
	"critical": levelCritical, "alert": levelCritical, "emergency": levelCritical,
}

func (p *Process) metadata() Map {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.logMetadata
}

// LoggerLog is Logger.log/2,3. It writes to slog's default logger.
func LoggerLog(ctx context.Context, level, message any, details ...any) any {
	severity, known := logLevels[need[Atom](level)]
	if require(known); !slog.Default().Enabled(ctx, severity) {
		return atomOk
	}
	metadata := ProcessOf(ctx).metadata().merge(fromPairs(ToList(optional(details, 0, List{}))))
	if IsFunction(message) {
		message = Call(message)
		if parts, ok := TupleOf(message, 2); ok {
			message, metadata = parts[0], metadata.merge(fromPairs(ToList(parts[1])))
		}
	}
	if IsMap(message) && !IsStruct(message) || IsKeyword(message) && Length(message) > 0 {
		message = Inspect(message)
	}
	var attributes []any
	for key, value := range metadata.All() {
		if !IsBinary(value) && !IsNumber(value) {
			value = Inspect(value)
		}
		attributes = append(attributes, Text(key), value)
	}
	slog.Log(ctx, severity, Text(message), attributes...)
	return atomOk
}

// LoggerDebug is Logger.debug/1,2.
func LoggerDebug(ctx context.Context, message any, details ...any) any {
	return LoggerLog(ctx, Atom("debug"), message, details...)
}

// LoggerInfo is Logger.info/1,2 and Logger.notice/1,2.
func LoggerInfo(ctx context.Context, message any, details ...any) any {
	return LoggerLog(ctx, Atom("info"), message, details...)
}

// LoggerWarning is Logger.warning/1,2 and Logger.warn/1,2.
func LoggerWarning(ctx context.Context, message any, details ...any) any {
	return LoggerLog(ctx, Atom("warning"), message, details...)
}

// LoggerError is Logger.error/1,2.
func LoggerError(ctx context.Context, message any, details ...any) any {
	return LoggerLog(ctx, atomError, message, details...)
}

// LoggerCritical is Logger.critical/1,2 and the two levels above it.
func LoggerCritical(ctx context.Context, message any, details ...any) any {
	return LoggerLog(ctx, Atom("critical"), message, details...)
}

// LoggerMetadata is Logger.metadata/0,1. It lasts for the rest of the job or task.
func LoggerMetadata(ctx context.Context, details ...any) any {
	current := ProcessOf(ctx)
	if len(details) == 0 {
		pairs := current.metadata().pairs()
		slices.Reverse(pairs)
		return pairs
	}
	changes := fromPairs(ToList(details[0]))
	current.mutex.Lock()
	defer current.mutex.Unlock()
	for key, value := range changes.All() {
		if current.logMetadata = current.logMetadata.Put(key, value); value == nil {
			current.logMetadata = current.logMetadata.Delete(key)
		}
	}
	return atomOk
}
