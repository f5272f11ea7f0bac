package ex

import "context"

// ProcessGet is Process.get/1,2. The dictionary lasts for one job or one task.
func ProcessGet(ctx context.Context, key any, fallback ...any) any {
	current := ProcessOf(ctx)
	current.mutex.Lock()
	defer current.mutex.Unlock()
	if value, ok := current.dictionary.Get(key); ok {
		return value
	}
	return optional(fallback, 0, nil)
}

// ProcessPut is Process.put/2.
func ProcessPut(ctx context.Context, key, value any) any {
	current := ProcessOf(ctx)
	current.mutex.Lock()
	defer current.mutex.Unlock()
	before, _ := current.dictionary.Get(key)
	current.dictionary = current.dictionary.Put(key, value)
	return before
}

// ProcessDelete is Process.delete/1.
func ProcessDelete(ctx context.Context, key any) any {
	current := ProcessOf(ctx)
	current.mutex.Lock()
	defer current.mutex.Unlock()
	before, _ := current.dictionary.Get(key)
	current.dictionary = current.dictionary.Delete(key)
	return before
}
